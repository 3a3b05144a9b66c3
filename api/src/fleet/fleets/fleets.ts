import type { PageQuery } from '@sublet/schemas/http/common';
import { DEFAULT_FLEET, type Fleet } from '@sublet/schemas/http/fleets';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { pageById } from '../../platform/http/paging.ts';
import { notFound, Problem } from '../../platform/http/problem.ts';
import { isAnyOf, unknownReference } from '../../platform/queries.ts';

function selectFleets(db: Database) {
  return db.selectFrom('fleets').select([
    'id',
    'name',
    'chip',
    'created_at',
    sql<number>`(
      SELECT count(*)::int FROM devices WHERE fleet_id = fleets.id AND archived_at IS NULL
    )`.as('deviceCount'),
  ]);
}

function present({ created_at, ...row }: Omit<Fleet, 'createdAt'> & { created_at: Date }): Fleet {
  return { ...row, createdAt: created_at.toISOString() };
}

export function listFleets(db: Database, query: PageQuery) {
  return pageById(selectFleets(db), query, present);
}

export async function getFleet(db: Database, id: string): Promise<Fleet> {
  const row = await selectFleets(db).where('id', '=', id).executeTakeFirst();
  if (!row) throw notFound('fleet', id);
  return present(row);
}

/** Refuses unknown fleets, and keeps the others from being changed or deleted until the transaction ends. */
export async function holdFleets(db: Database, ids: string[]): Promise<void> {
  const rows = await db
    .selectFrom('fleets')
    .select('id')
    .where(isAnyOf('id', ids))
    .orderBy('id')
    .forShare()
    .execute();
  const known = new Set(rows.map((row) => row.id));
  const unknown = ids.find((id) => !known.has(id));
  if (unknown !== undefined) throw unknownReference('fleet', unknown);
}

export async function deleteFleet(db: Database, id: string): Promise<void> {
  if (id === DEFAULT_FLEET) throw new Problem(409, 'The default fleet cannot be deleted.');

  const locked = await db
    .selectFrom('fleets')
    .select('id')
    .where('id', '=', id)
    .forUpdate()
    .execute();
  if (locked.length === 0) throw notFound('fleet', id);

  const { rows } = await sql<{ devices: number; hasHistory: boolean; isWanted: boolean }>`
    SELECT
      (SELECT count(*)::int FROM devices WHERE fleet_id = ${id}) AS devices,
      EXISTS (
        SELECT FROM standing_placements WHERE fleet_id = ${id} AND ended_at IS NULL
      ) AS "isWanted",
      EXISTS (SELECT FROM usage_by_fleet WHERE fleet_id = ${id})
        OR EXISTS (SELECT FROM activity_by_fleet WHERE fleet_id = ${id}) AS "hasHistory"`.execute(
    db,
  );
  if (rows[0]?.hasHistory) {
    throw new Problem(409, `Fleet "${id}" has recorded usage, so it is kept.`);
  }
  if (rows[0]?.devices) {
    throw new Problem(409, `Fleet "${id}" is not empty. Move its devices, archived ones too.`);
  }
  if (rows[0]?.isWanted) {
    throw new Problem(409, `Fleet "${id}" has standing placements. End them first.`);
  }
  await db.deleteFrom('fleets').where('id', '=', id).execute();
}
