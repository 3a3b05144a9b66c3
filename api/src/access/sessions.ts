import { DAY_MS } from '@sublet/schemas/durations';
import { permission, type Session } from '@sublet/schemas/http/access';
import { roleMay } from '@sublet/schemas/permissions';
import type { Config } from '../platform/config.ts';
import type { Database } from '../platform/database.ts';
import type { Actor } from '../platform/http/actor.ts';
import type { Grant } from './grants.ts';
import { hashSecret, newSecret } from './secrets.ts';
import { findUser, signInMethodsOf } from './users.ts';

const SESSION_LIFETIME_MS = 7 * DAY_MS;

export async function startSession(
  db: Database,
  userId: string,
  now: Date,
  lifetimeMs = SESSION_LIFETIME_MS,
) {
  const secret = newSecret();
  const expiresAt = new Date(now.getTime() + lifetimeMs);
  await db.updateTable('users').set({ last_signed_in_at: now }).where('id', '=', userId).execute();
  await db
    .insertInto('sessions')
    .values({ user_id: userId, secret_hash: hashSecret(secret), expires_at: expiresAt })
    .execute();
  return { secret, expiresAt };
}

export async function actorOfSession(db: Database, secret: string, now: Date) {
  const found = await db
    .selectFrom('sessions')
    .innerJoin('users', 'users.id', 'sessions.user_id')
    .select(['sessions.id', 'user_id', 'email', 'role', 'tenant_id'])
    .where('secret_hash', '=', hashSecret(secret))
    .where('expires_at', '>', now)
    .executeTakeFirst();
  if (!found) return undefined;

  return {
    userId: found.user_id,
    label: found.email,
    role: found.role,
    tenantId: found.tenant_id,
    credential: { kind: 'session', id: found.id },
  } satisfies Actor;
}

export async function endSessions(db: Database, userId: string, exceptId?: string): Promise<void> {
  let doomed = db.deleteFrom('sessions').where('user_id', '=', userId);
  if (exceptId !== undefined) doomed = doomed.where('id', '<>', exceptId);
  await doomed.execute();
}

export async function describeSession(
  { db, config }: { db: Database; config: Config },
  userId: string,
  grant: Grant,
) {
  const user = await findUser(db, userId);
  const tenant = await db
    .selectFrom('tenants')
    .select(['id', 'name'])
    .where('id', '=', grant.tenantId)
    .executeTakeFirst();

  return {
    user: { id: user.id, email: user.email, name: user.name },
    role: grant.role,
    tenant: tenant ?? null,
    permissions: permission.options.filter((name) => roleMay(grant.role, name)),
    signsInWith: signInMethodsOf(user, config, new Date()),
  } satisfies Session;
}
