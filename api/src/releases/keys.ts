import type { ReleaseKey } from '@sublet/schemas/http/releases';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { conflict, invalidField, notFound } from '../platform/http/problem.ts';
import { instantOrNull } from '../platform/queries.ts';
import { KeyError, keyIdOf, pemOfPoint, readPublicKey } from './rules/keys.ts';

/** Each upload is searched for every key that is in use. */
const MAX_KEYS_IN_USE = 100;

export async function listKeys(db: Database): Promise<ReleaseKey[]> {
  const rows = await db
    .selectFrom('release_keys')
    .selectAll()
    .select(
      sql<number>`(SELECT count(*)::int FROM releases WHERE key_id = release_keys.id)`.as('count'),
    )
    .orderBy('added_at')
    .orderBy('id')
    .execute();
  return rows.map((row) => ({
    id: row.id,
    name: row.name,
    publicKey: pemOfPoint(row.point),
    releaseCount: row.count,
    addedAt: row.added_at.toISOString(),
    addedBy: row.added_by,
    retiredAt: instantOrNull(row.retired_at),
  }));
}

async function getKey(db: Database, id: string): Promise<ReleaseKey> {
  const key = (await listKeys(db)).find((listed) => listed.id === id);
  if (!key) throw notFound('release key', id);
  return key;
}

function pointOf(publicKey: string): Buffer {
  try {
    return readPublicKey(publicKey);
  } catch (error) {
    throw error instanceof KeyError ? invalidField('publicKey', error.message) : error;
  }
}

/** Adding a key again changes nothing. */
export async function addKey(
  db: Database,
  { name, publicKey, by }: { name: string; publicKey: string; by: string },
  now: Date,
): Promise<ReleaseKey> {
  const point = pointOf(publicKey);
  const id = keyIdOf(point);
  await db
    .insertInto('release_keys')
    .values({ id, name, point, added_at: now, added_by: by })
    .onConflict((known) => known.doNothing())
    .execute();

  const key = await getKey(db, id);
  if (key.retiredAt !== null) {
    throw conflict('publicKey', `This is the retired key "${key.name}". Make a new one.`);
  }
  const inUse = (await listKeys(db)).filter(({ retiredAt }) => retiredAt === null);
  if (inUse.length > MAX_KEYS_IN_USE) {
    throw conflict('publicKey', `${MAX_KEYS_IN_USE} keys are in use already. Retire one first.`);
  }
  return key;
}

export async function retireKey(db: Database, id: string, now: Date): Promise<ReleaseKey> {
  await db
    .updateTable('release_keys')
    .set({ retired_at: now })
    .where('id', '=', id)
    .where('retired_at', 'is', null)
    .execute();
  return getKey(db, id);
}
