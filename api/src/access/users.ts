import type { User } from '@sublet/schemas/http/access';
import type { Role } from '@sublet/schemas/permissions';
import { sql } from 'kysely';
import type { Config } from '../platform/config.ts';
import type { Database } from '../platform/database.ts';
import { invalidField, notFound } from '../platform/http/problem.ts';
import type { Grant } from './grants.ts';
import { usablePasswordHash } from './password-policy.ts';

export function selectUsers(db: Database) {
  return db
    .selectFrom('users')
    .leftJoin('invitations', 'invitations.user_id', 'users.id')
    .selectAll('users')
    .select('invitations.expires_at as invitation_expires_at');
}

export type UserRow = Awaited<ReturnType<typeof findUser>>;

export async function findUser(db: Database, id: string) {
  const found = await selectUsers(db).where('id', '=', id).executeTakeFirst();
  if (!found) throw notFound('user', id);
  return found;
}

export function grantOf(row: { role: Role; tenant_id: string | null }): Grant {
  return { role: row.role, tenantId: row.tenant_id };
}

export function stateOf(row: UserRow, now: Date): User['state'] {
  if (row.password_hash !== null || row.oidc_subject !== null) return 'active';
  const isOpen = row.invitation_expires_at !== null && row.invitation_expires_at > now;
  return isOpen ? 'invited' : 'invitation_expired';
}

export function signInMethodsOf(row: UserRow, config: Config, now: Date): User['signsInWith'] {
  const methods: User['signsInWith'] = [];
  if (usablePasswordHash(row, config, now) !== null) methods.push('password');
  if (row.oidc_subject !== null) methods.push('single_sign_on');
  return methods;
}

export function presentUser(row: UserRow, config: Config, now: Date): User {
  return {
    id: row.id,
    email: row.email,
    name: row.name,
    role: row.role,
    tenant: row.tenant_id,
    state: stateOf(row, now),
    signsInWith: signInMethodsOf(row, config, now),
    createdAt: row.created_at.toISOString(),
    lastSignedInAt: row.last_signed_in_at?.toISOString() ?? null,
  };
}

/** Makes changes to who is a manufacturer take turns, until the transaction ends. */
export async function lockRoles(db: Database): Promise<void> {
  await sql`SELECT pg_advisory_xact_lock(hashtext('sublet:roles'))`.execute(db);
}

/** Oldest first. One who is only invited does not count: the link may never be used. */
export function selectManufacturers(db: Database) {
  return db
    .selectFrom('users')
    .select('id')
    .where('role', '=', 'manufacturer')
    .where((row) =>
      row.or([row('password_hash', 'is not', null), row('oidc_subject', 'is not', null)]),
    )
    .orderBy('created_at');
}

/** Call it with the roles locked. */
export async function grantRole(db: Database, id: string, { role, tenantId }: Grant) {
  await db.updateTable('users').set({ role, tenant_id: tenantId }).where('id', '=', id).execute();
  if (role !== 'manufacturer') {
    // Otherwise they could regain a role by accepting an invitation of their own making.
    await db.deleteFrom('invitations').where('invited_by', '=', id).execute();
  }
}

/** Refuses a grant whose tenant is missing, unknown or out of place. */
export async function checkGrant(db: Database, { role, tenantId }: Grant): Promise<void> {
  if (role !== 'tenant') {
    if (tenantId !== null) throw invalidField('tenant', 'goes only with the tenant role');
    return;
  }
  if (tenantId === null) throw invalidField('tenant', 'is required for the tenant role');

  const tenant = db.selectFrom('tenants').select('id').where('id', '=', tenantId);
  if (!(await tenant.executeTakeFirst())) {
    throw invalidField('tenant', `there is no tenant "${tenantId}"`);
  }
}
