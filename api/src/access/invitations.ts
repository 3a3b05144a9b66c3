import { DAY_MS } from '@sublet/schemas/durations';
import type { Invitation } from '@sublet/schemas/http/access';
import type { Config } from '../platform/config.ts';
import type { Database } from '../platform/database.ts';
import { Problem } from '../platform/http/problem.ts';
import { hashSecret, newSecret } from './secrets.ts';
import { findUser, presentUser } from './users.ts';

const INVITATION_LIFETIME_MS = 7 * DAY_MS;

/** Replaces the user's earlier link, if there is one. */
export async function issueInvitation(
  db: Database,
  wanted: { userId: string; invitedBy: string; config: Config; now: Date },
): Promise<Invitation> {
  const { userId, invitedBy, config, now } = wanted;
  const secret = newSecret();
  const expiresAt = new Date(now.getTime() + INVITATION_LIFETIME_MS);
  const terms = { secret_hash: hashSecret(secret), invited_by: invitedBy, expires_at: expiresAt };
  await db
    .insertInto('invitations')
    .values({ user_id: userId, ...terms })
    .onConflict((conflict) => conflict.column('user_id').doUpdateSet(terms))
    .execute();

  return {
    user: presentUser(await findUser(db, userId), config, now),
    // Browsers do not send a fragment, so the secret reaches no access log.
    link: new URL(`/invitation#${secret}`, config.publicUrl).href,
    expiresAt: expiresAt.toISOString(),
  };
}

/** Inside a transaction, others who hold the same link wait until it ends. */
export async function findInvitation(db: Database, secret: string, now: Date) {
  const found = await db
    .selectFrom('invitations')
    .innerJoin('users', 'users.id', 'invitations.user_id')
    .leftJoin('tenants', 'tenants.id', 'users.tenant_id')
    .select(['user_id', 'email', 'users.name', 'role', 'tenant_id', 'expires_at'])
    .select('tenants.name as tenant_name')
    .where('secret_hash', '=', hashSecret(secret))
    .where('expires_at', '>', now)
    .forUpdate(['users', 'invitations'])
    .executeTakeFirst();
  if (found) return found;
  throw new Problem(404, 'This invitation is used, expired or withdrawn. Ask for a new link.');
}
