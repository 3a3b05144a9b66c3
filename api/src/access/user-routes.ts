import { invitation, newUser, roleChange, user, uuidParams } from '@sublet/schemas/http/access';
import { pageOf, pageQuery, textLine } from '@sublet/schemas/http/common';
import type { Database } from '../platform/database.ts';
import { readCursor, toPage } from '../platform/http/paging.ts';
import { conflict, Problem } from '../platform/http/problem.ts';
import { changeRoute, route } from '../platform/http/route.ts';
import { issueInvitation } from './invitations.ts';
import { endSessions } from './sessions.ts';
import {
  checkGrant,
  findUser,
  grantRole,
  lockRoles,
  presentUser,
  selectManufacturers,
  selectUsers,
  stateOf,
} from './users.ts';

const usersRoute = { tag: 'Users', permission: 'users.manage' } as const;

/** Call it after the change, with the roles locked: refusing rolls the change back. */
async function requireManufacturer(db: Database): Promise<void> {
  if (await selectManufacturers(db).executeTakeFirst()) return;
  throw new Problem(409, 'This is the last manufacturer. Give another user that role first.');
}

const listUsers = route({
  ...usersRoute,
  name: 'listUsers',
  summary: 'List users, by email address',
  method: 'get',
  path: '/users',
  query: pageQuery,
  answer: pageOf(user),
  async handle({ query, db, now, services }) {
    const rows = await selectUsers(db)
      .where('email', '>', readCursor(query.cursor, textLine(254)) ?? '')
      .orderBy('email')
      .limit(query.limit + 1)
      .execute();
    return toPage(rows, query.limit, {
      keyOf: (row) => row.email,
      present: (row) => presentUser(row, services.config, now),
    });
  },
});

const inviteUser = changeRoute({
  ...usersRoute,
  name: 'inviteUser',
  summary: 'Invite a user',
  description: 'Sublet sends no mail: pass the link on yourself. It works once, within 7 days.',
  method: 'post',
  path: '/users',
  body: newUser,
  status: 201,
  answer: invitation,
  action: 'user.invite',
  announces: ['access'],
  async handle({ actor, body, db, now, services }) {
    const { email, name, role, tenant = null } = body;
    await checkGrant(db, { role, tenantId: tenant });
    const created = await db
      .insertInto('users')
      .values({ email, name, role, tenant_id: tenant })
      .onConflict((taken) => taken.column('email').doNothing())
      .returning('id')
      .executeTakeFirst();
    if (!created) throw conflict('email', 'already belongs to a user');

    const { config } = services;
    const terms = { userId: created.id, invitedBy: actor.userId, config, now };
    return {
      answer: await issueInvitation(db, terms),
      subject: { type: 'user', id: created.id },
      details: { email, role, tenant },
    };
  },
});

const inviteUserAgain = changeRoute({
  ...usersRoute,
  name: 'inviteUserAgain',
  summary: "Replace a user's invitation link",
  method: 'post',
  path: '/users/{id}/invitation',
  params: uuidParams,
  status: 201,
  answer: invitation,
  action: 'user.invite_again',
  announces: ['access'],
  async handle({ actor, params: { id }, db, now, services }) {
    // Waits for an acceptance in progress: a link made after it could take over the account.
    await db.selectFrom('users').select('id').where('id', '=', id).forUpdate().execute();
    const invited = await findUser(db, id);
    const { email } = invited;
    if (stateOf(invited, now) === 'active') {
      throw new Problem(409, `${email} has already accepted.`);
    }

    const { config } = services;
    return {
      answer: await issueInvitation(db, { userId: id, invitedBy: actor.userId, config, now }),
      subject: { type: 'user', id },
      details: { email },
    };
  },
});

const changeUserRole = changeRoute({
  ...usersRoute,
  name: 'changeUserRole',
  summary: "Change a user's role",
  description: "It applies at once to the user's sessions, and limits their tokens.",
  method: 'patch',
  path: '/users/{id}',
  params: uuidParams,
  body: roleChange,
  answer: user,
  action: 'user.change_role',
  announces: ['access'],
  async handle({ params: { id }, body: { role, tenant = null }, db, now, services }) {
    await lockRoles(db);
    const before = await findUser(db, id);
    await checkGrant(db, { role, tenantId: tenant });
    await grantRole(db, id, { role, tenantId: tenant });
    await requireManufacturer(db);

    return {
      answer: presentUser(await findUser(db, id), services.config, now),
      subject: { type: 'user', id },
      details: {
        email: before.email,
        from: { role: before.role, tenant: before.tenant_id },
        to: { role, tenant },
      },
    };
  },
});

const removeUser = changeRoute({
  ...usersRoute,
  name: 'removeUser',
  summary: 'Remove a user',
  description: 'Their sessions, their tokens and the invitation links they made end at once.',
  method: 'delete',
  path: '/users/{id}',
  params: uuidParams,
  action: 'user.remove',
  announces: ['access'],
  async handle({ params: { id }, db }) {
    await lockRoles(db);
    const { email, role } = await findUser(db, id);
    await db.deleteFrom('users').where('id', '=', id).execute();
    await requireManufacturer(db);
    return { subject: { type: 'user', id }, details: { email, role } };
  },
});

const unlinkIdentity = changeRoute({
  ...usersRoute,
  name: 'unlinkIdentity',
  summary: 'Unlink a user from their account at the identity provider',
  description: 'Ends their sessions. A user who has no password then needs a new invitation.',
  method: 'delete',
  path: '/users/{id}/identity',
  params: uuidParams,
  action: 'user.unlink_identity',
  announces: ['access'],
  async handle({ params: { id }, db }) {
    await lockRoles(db);
    const { email, oidc_issuer: issuer, oidc_subject: subject } = await findUser(db, id);
    if (subject === null) throw new Problem(409, `${email} has not used single sign-on.`);

    const unlinked = { oidc_issuer: null, oidc_subject: null };
    await db.updateTable('users').set(unlinked).where('id', '=', id).execute();
    await requireManufacturer(db);
    await endSessions(db, id);
    return { subject: { type: 'user', id }, details: { email, issuer, subject } };
  },
});

export const userRoutes = [
  listUsers,
  inviteUser,
  inviteUserAgain,
  changeUserRole,
  removeUser,
  unlinkIdentity,
];
