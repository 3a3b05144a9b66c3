import { passwordChange, session, signIn } from '@sublet/schemas/http/access';
import { recordAudit } from '../platform/audit.ts';
import type { Config } from '../platform/config.ts';
import type { Database } from '../platform/database.ts';
import { invalidField, Problem } from '../platform/http/problem.ts';
import { changeRoute, route } from '../platform/http/route.ts';
import { covers } from './grants.ts';
import { limitGuesses } from './guess-limits.ts';
import { usablePasswordHash, whoUsesPasswords } from './password-policy.ts';
import { hashPassword, isPassword } from './passwords.ts';
import { refuseForeignPage } from './same-origin.ts';
import { clearSessionCookie, setSessionCookie } from './session-cookie.ts';
import { describeSession, endSessions, startSession } from './sessions.ts';
import { findUser, grantOf, selectUsers, type UserRow } from './users.ts';

const tag = 'Account';

/** Locks the user. False when the password changed, or the user left, while it was checked. */
async function stillHasPassword(db: Database, user: UserRow): Promise<boolean> {
  const unchanged = await db
    .selectFrom('users')
    .select('id')
    .where('id', '=', user.id)
    .where('password_hash', '=', user.password_hash)
    .forNoKeyUpdate()
    .executeTakeFirst();
  return unchanged !== undefined;
}

/** One answer for every cause, so that it tells nothing about the account. */
function wrongSignIn(config: Config): Problem {
  const otherCause =
    whoUsesPasswords(config) === 'everyone' ? '' : ', or this account must use single sign-on';
  return new Problem(401, `The email address or the password is wrong${otherCause}.`);
}

const wrongCurrentPassword = () => invalidField('currentPassword', 'is not your password');

const signInRoute = route({
  name: 'signIn',
  tag,
  summary: 'Sign in',
  description: 'Sets the session cookie. Too many wrong passwords give 429, with `Retry-After`.',
  method: 'post',
  path: '/session',
  permission: 'public',
  body: signIn,
  answer: session,
  async handle({ body, db, now, services: { config }, request, response }) {
    refuseForeignPage(request, config.publicUrl);
    const address = request.ip;
    const user = await selectUsers(db).where('email', '=', body.email).executeTakeFirst();
    // An unknown address stays out of the log: it may be a password typed in the wrong field.
    const entry = {
      actor: user?.email ?? 'unknown',
      address,
      subject: { type: 'user', id: user?.id },
    };

    const limits = { address: address ?? '', account: body.email };
    const isRight = await limitGuesses({ db, response }, limits, () =>
      isPassword(body.password, user && usablePasswordHash(user, config, now)),
    );
    if (!user || !isRight) {
      await recordAudit(db, { ...entry, action: 'session.sign_in_failed' });
      throw wrongSignIn(config);
    }

    const started = await db.transaction().execute(async (trx) => {
      if (!(await stillHasPassword(trx, user))) throw wrongSignIn(config);
      await recordAudit(trx, { ...entry, action: 'session.sign_in' });
      return startSession(trx, user.id, now);
    });
    setSessionCookie(response, config.publicUrl, started);
    return describeSession({ db, config }, user.id, grantOf(user));
  },
});

const getSession = route({
  name: 'getSession',
  tag,
  summary: 'See who you are and what you may do',
  method: 'get',
  path: '/session',
  permission: 'account.own',
  answer: session,
  handle: ({ actor, services }) => describeSession(services, actor.userId, actor),
});

const signOut = changeRoute({
  name: 'signOut',
  tag,
  summary: 'Sign out',
  method: 'delete',
  path: '/session',
  permission: 'account.own',
  action: 'session.sign_out',
  announces: [],
  async handle({ actor, db, services, response }) {
    if (actor.credential.kind === 'token') {
      throw new Problem(409, 'A token has no session to end. Revoke the token instead.');
    }
    await db.deleteFrom('sessions').where('id', '=', actor.credential.id).execute();
    clearSessionCookie(response, services.config.publicUrl);
    return { subject: { type: 'user', id: actor.userId } };
  },
});

// Not a changeRoute: a wrong guess has to stay counted, and hashing should hold no connection.
const changePassword = route({
  name: 'changePassword',
  tag,
  summary: 'Change your password',
  description: 'Ends your other sessions. Your API tokens keep working.',
  method: 'put',
  path: '/session/password',
  permission: 'account.own',
  body: passwordChange,
  async handle({ actor, body, db, request, response }) {
    const user = await findUser(db, actor.userId);
    if (!covers(actor, grantOf(user))) {
      throw new Problem(403, "A token with less than its user's role cannot change the password.");
    }
    const entry = {
      actor: actor.label,
      address: request.ip,
      subject: { type: 'user', id: user.id },
    };

    const isRight = await limitGuesses({ db, response }, { currentPassword: user.email }, () =>
      isPassword(body.currentPassword, user.password_hash),
    );
    if (!isRight) {
      await recordAudit(db, { ...entry, action: 'user.change_password_failed' });
      throw wrongCurrentPassword();
    }

    const change = { password_hash: await hashPassword(body.newPassword) };
    await db.transaction().execute(async (trx) => {
      if (!(await stillHasPassword(trx, user))) throw wrongCurrentPassword();
      await trx.updateTable('users').set(change).where('id', '=', user.id).execute();
      await endSessions(trx, user.id, actor.credential.id);
      await recordAudit(trx, { ...entry, action: 'user.change_password' });
    });
  },
});

export const sessionRoutes = [signInRoute, getSession, signOut, changePassword];
