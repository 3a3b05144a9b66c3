import { sql } from 'kysely';
import type { Secrets } from '../pki/secrets.ts';
import type { Database } from '../platform/database.ts';

/** The columns that hold an endpoint's signing secret. */
export interface StoredSecret {
  /** In the clear, and only as an earlier version left it. */
  secret: string | null;
  sealed_secret: Buffer | null;
}

/** The tables of endpoints, each with the column that names one. */
const KEY_COLUMNS = { webhooks: 'id', message_webhooks: 'task_id' };

interface Owner {
  table: keyof typeof KEY_COLUMNS;
  key: string;
}

/** So that a secret which is moved to another endpoint does not open. */
function contextOf({ table, key }: Owner): string {
  return `signing secret/${table}/${key}`;
}

export function sealSecret(secrets: Secrets, owner: Owner, secret: string): StoredSecret {
  return { secret: null, sealed_secret: secrets.seal(secret, contextOf(owner)) };
}

/** `undefined` if secrets.key is not the one that sealed it. */
export function openSecret(secrets: Secrets, owner: Owner, stored: StoredSecret) {
  // A process that is not upgraded yet may have set it since this one started.
  if (stored.secret !== null) return stored.secret;
  return stored.sealed_secret ? secrets.open(stored.sealed_secret, contextOf(owner)) : undefined;
}

async function sealClearSecretsIn(db: Database, secrets: Secrets, table: Owner['table']) {
  const keyColumn = sql.ref(KEY_COLUMNS[table]);
  const { rows } = await sql<{ key: string; secret: string }>`
    SELECT ${keyColumn} AS key, secret FROM ${sql.table(table)}
    WHERE secret IS NOT NULL`.execute(db);

  for (const { key, secret } of rows) {
    const { sealed_secret } = sealSecret(secrets, { table, key }, secret);
    await sql`
      UPDATE ${sql.table(table)} SET secret = NULL, sealed_secret = ${sealed_secret}
      WHERE ${keyColumn} = ${key} AND secret = ${secret}`.execute(db);
  }
}

/** For a database that an earlier version wrote, or a backup of one. It is safe to run twice at once. */
export async function sealClearSecrets(db: Database, secrets: Secrets): Promise<void> {
  await sealClearSecretsIn(db, secrets, 'webhooks');
  await sealClearSecretsIn(db, secrets, 'message_webhooks');
}
