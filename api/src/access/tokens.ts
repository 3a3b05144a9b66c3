import { MINUTE_MS } from '@sublet/schemas/durations';
import { type Database, isDatabaseUnavailable } from '../platform/database.ts';
import type { Actor } from '../platform/http/actor.ts';
import { type Grant, weakerOf } from './grants.ts';
import { hashSecret, newSecret } from './secrets.ts';

/** Lets a person, or a secret scanner, tell what a stray token opens. */
const TOKEN_PREFIX = 'sublet_';
const NOTE_USE_EVERY_MS = MINUTE_MS;

export async function issueToken(
  db: Database,
  wanted: { userId: string; name: string; grant: Grant; expiresAt: Date | null },
): Promise<{ id: string; token: string }> {
  const token = TOKEN_PREFIX + newSecret();
  const { id } = await db
    .insertInto('api_tokens')
    .values({
      user_id: wanted.userId,
      secret_hash: hashSecret(token),
      name: wanted.name,
      role: wanted.grant.role,
      tenant_id: wanted.grant.tenantId,
      expires_at: wanted.expiresAt,
    })
    .returning('id')
    .executeTakeFirstOrThrow();
  return { id, token };
}

export async function actorOfToken(db: Database, token: string, now: Date) {
  const found = await db
    .selectFrom('api_tokens as token')
    .innerJoin('users', 'users.id', 'token.user_id')
    .select(['token.id', 'token.name', 'token.role', 'token.tenant_id', 'user_id', 'last_used_at'])
    .select(['email', 'users.role as user_role', 'users.tenant_id as user_tenant_id'])
    .where('secret_hash', '=', hashSecret(token))
    .where((row) => row.or([row('expires_at', 'is', null), row('expires_at', '>', now)]))
    .executeTakeFirst();
  if (!found) return undefined;

  const grant = weakerOf(
    { role: found.role, tenantId: found.tenant_id },
    { role: found.user_role, tenantId: found.user_tenant_id },
  );
  if (!grant) return undefined;

  if (now.getTime() - (found.last_used_at?.getTime() ?? 0) >= NOTE_USE_EVERY_MS) {
    const used = db.updateTable('api_tokens').set({ last_used_at: now });
    await used
      .where('id', '=', found.id)
      .execute()
      .catch((error: unknown) => {
        // A database that cannot write can still be read.
        if (!isDatabaseUnavailable(error)) throw error;
      });
  }
  return {
    ...grant,
    userId: found.user_id,
    label: `${found.email} (token "${found.name}")`,
    credential: { kind: 'token', id: found.id },
  } satisfies Actor;
}
