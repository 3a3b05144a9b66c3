import { sql } from 'kysely';
import type { Authority } from '../../pki/authority.ts';
import type { Revocation } from '../../pki/revocation-list.ts';
import type { Database } from '../../platform/database.ts';

export interface StoredList {
  version: string;
  pem: string;
}

/** Hands the broker a whole new list. `pool` must be no transaction: the broker has to see it now. */
export async function storeList(
  pool: Database,
  authority: Authority,
  entries: readonly Revocation[],
  now: Date,
): Promise<void> {
  const pem = await authority.writeRevocationList(entries, now);
  await sql`
    INSERT INTO revocation_list (pem) VALUES (${pem})
    ON CONFLICT (is_only_row) DO UPDATE SET pem = excluded.pem, version = DEFAULT`.execute(pool);
}

/** `sublet broker` admits nobody until there is a list, so "nothing is revoked" has to be said. */
export async function storeEmptyListIfNone(db: Database, authority: Authority): Promise<void> {
  const pem = authority.signRevocationList([], new Date());
  await sql`INSERT INTO revocation_list (pem) VALUES (${pem}) ON CONFLICT DO NOTHING`.execute(db);
}

export async function readListUnless(
  db: Database,
  knownVersion: string | undefined,
): Promise<StoredList | undefined> {
  const { rows } = await sql<StoredList>`
    SELECT version, pem FROM revocation_list
    WHERE version IS DISTINCT FROM ${knownVersion ?? null}`.execute(db);
  return rows[0];
}
