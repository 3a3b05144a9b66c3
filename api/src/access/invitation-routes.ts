import {
  invitationAcceptance,
  invitationDetails,
  invitationLookup,
  session,
} from '@sublet/schemas/http/access';
import { recordAudit } from '../platform/audit.ts';
import { Problem } from '../platform/http/problem.ts';
import { route } from '../platform/http/route.ts';
import { announce } from '../platform/live.ts';
import { findInvitation } from './invitations.ts';
import { roleUsesPasswords } from './password-policy.ts';
import { hashPassword } from './passwords.ts';
import { refuseForeignPage } from './same-origin.ts';
import { setSessionCookie } from './session-cookie.ts';
import { describeSession, startSession } from './sessions.ts';
import { grantOf } from './users.ts';

const tag = 'Account';

const inspectInvitation = route({
  name: 'inspectInvitation',
  tag,
  summary: 'See whom an invitation is for',
  description: 'Changes nothing. It is a POST so that the secret stays out of the URL.',
  method: 'post',
  path: '/invitations/inspect',
  permission: 'public',
  body: invitationLookup,
  answer: invitationDetails,
  async handle({ body, db, now, services }) {
    const invited = await findInvitation(db, body.token, now);
    return {
      email: invited.email,
      name: invited.name,
      role: invited.role,
      tenantName: invited.tenant_name,
      takesPassword: roleUsesPasswords(services.config, invited.role),
      expiresAt: invited.expires_at.toISOString(),
    };
  },
});

const acceptInvitation = route({
  name: 'acceptInvitation',
  tag,
  summary: 'Accept an invitation, choose a password and sign in',
  method: 'post',
  path: '/invitations/accept',
  permission: 'public',
  body: invitationAcceptance,
  answer: session,
  async handle({ body, db, now, services: { config }, request, response }) {
    refuseForeignPage(request, config.publicUrl);

    const { invited, started } = await db.transaction().execute(async (trx) => {
      const invited = await findInvitation(trx, body.token, now);
      if (!roleUsesPasswords(config, invited.role)) {
        throw new Problem(403, 'Passwords are turned off. Accept by using single sign-on.');
      }
      const id = invited.user_id;
      await trx.deleteFrom('invitations').where('user_id', '=', id).execute();
      await trx
        .updateTable('users')
        .set({ password_hash: await hashPassword(body.password), name: body.name ?? invited.name })
        .where('id', '=', id)
        .execute();
      await recordAudit(trx, {
        actor: invited.email,
        address: request.ip,
        action: 'user.accept_invitation',
        subject: { type: 'user', id },
      });
      await announce(trx, ['access']);
      return { invited, started: await startSession(trx, id, now) };
    });

    setSessionCookie(response, config.publicUrl, started);
    return describeSession({ db, config }, invited.user_id, grantOf(invited));
  },
});

export const invitationRoutes = [inspectInvitation, acceptInvitation];
