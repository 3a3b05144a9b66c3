import { instantInput, textLine } from '@sublet/schemas/http/common';
import type {
  Device,
  DeviceDetail,
  DeviceExportQuery,
  DeviceQuery,
} from '@sublet/schemas/http/devices';
import { id as idSchema } from '@sublet/schemas/ids';
import { type InferResult, type RawBuilder, sql } from 'kysely';
import { z } from 'zod';
import { type Database, inSnapshot } from '../../platform/database.ts';
import type { CsvRow } from '../../platform/http/csv-download.ts';
import { readCursor, toPage } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import { instantOrNull, isAnyOf } from '../../platform/queries.ts';
import { listCertificates } from '../certificates/certificates.ts';
import { devicesWithPresence, isDevicePending, matches } from './filter.ts';

const EXPORT_PAGE_ROWS = 2000;

// No key is ever null, which a row comparison could not order.
const SORT_KEYS = {
  id: { expression: sql`devices.id`, schema: idSchema },
  name: {
    expression: sql`lower(coalesce(devices.name, devices.id) COLLATE "default")`,
    schema: textLine(1000),
  },
  lastSeen: { expression: sql`coalesce(last_seen_at, 'epoch')`, schema: instantInput },
  enrolled: { expression: sql`enrolled_at`, schema: instantInput },
};

function selectDevices(db: Database) {
  return devicesWithPresence(db)
    .selectAll('devices')
    .select([
      isDevicePending.as('pending'),
      sql<number>`(
        SELECT count(*)::int FROM placements WHERE device_id = devices.id AND until IS NULL
      )`.as('task_count'),
      sql<number>`(
        SELECT count(DISTINCT task_id)::int FROM reported_bans WHERE device_id = devices.id
      )`.as('banned_count'),
      sql<Device['attestation'] | null>`(
        SELECT state FROM attestation_states WHERE device_id = devices.id
      )`.as('attestation'),
    ]);
}

function present(row: InferResult<ReturnType<typeof selectDevices>>[number]): Device {
  return {
    id: row.id,
    name: row.name,
    fleet: row.fleet_id,
    tags: row.tags,
    simulated: row.simulated,
    presence: row.presence,
    lastSeenAt: instantOrNull(row.last_seen_at),
    clockFlagged: row.clock_flagged,
    attestation: row.attestation ?? 'unverified',
    taskCount: row.task_count,
    bannedCount: row.banned_count,
    desiredVersion: row.desired_version,
    pending: row.pending,
    enrolledAt: row.enrolled_at.toISOString(),
    archivedAt: instantOrNull(row.archived_at),
  };
}

function orderingOf({ sort, order, cursor }: DeviceQuery) {
  const key = SORT_KEYS[sort];
  const name = `${sort} ${order}`;
  const last = readCursor(cursor, z.tuple([z.literal(name), key.schema, idSchema]));
  const beyond = sql.raw(order === 'asc' ? '>' : '<');
  const isAfterCursor = (sortKey: RawBuilder<unknown>) =>
    last ? sql<boolean>`(${sortKey}, id) ${beyond} (${last[1]}, ${last[2]})` : sql<boolean>`true`;
  return { name, key: key.expression, isAfterCursor };
}

async function readPage(db: Database, query: DeviceQuery, which = matches(query)) {
  const { order, limit } = query;
  const { name, key, isAfterCursor } = orderingOf(query);
  const rows = await selectDevices(db)
    .select(key.as('sort_key'))
    .where(which)
    .where(isAfterCursor(key))
    .orderBy('sort_key', order)
    .orderBy('devices.id', order)
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, { keyOf: (row) => [name, row.sort_key, row.id], present });
}

/** No index has what reports change, or part of a text. */
function readsEveryDevice(query: DeviceQuery): boolean {
  const { sort, search, presence, attestation, pending, clockFlagged } = query;
  const unindexed = search ?? presence ?? attestation ?? pending ?? clockFlagged;
  return sort === 'lastSeen' || unindexed !== undefined;
}

/** Finds both the total and the page's ids in one reading. */
async function listInOnePass(db: Database, query: DeviceQuery) {
  const { key, isAfterCursor } = orderingOf(query);
  const order = sql.raw(query.order);
  const pageIds = sql<string[]>`ARRAY(
    SELECT id FROM matching WHERE ${isAfterCursor(sql`sort_key`)}
    ORDER BY sort_key ${order}, id ${order} LIMIT ${query.limit + 1})`;
  const { total, ids } = await db
    .with(
      (cte) => cte('matching').materialized(),
      () =>
        devicesWithPresence(db)
          .select(['id', key.as('sort_key')])
          .where(matches(query)),
    )
    .selectNoFrom([
      sql<number>`(SELECT count(*)::int FROM matching)`.as('total'),
      pageIds.as('ids'),
    ])
    .executeTakeFirstOrThrow();
  return { ...(await readPage(db, query, isAnyOf('devices.id', ids))), total };
}

export function listDevices(pool: Database, query: DeviceQuery) {
  return inSnapshot(pool, async (db) => {
    if (readsEveryDevice(query)) return listInOnePass(db, query);
    const { total } = await devicesWithPresence(db)
      .select(sql<number>`count(*)::int`.as('total'))
      .where(matches(query))
      .executeTakeFirstOrThrow();
    return { ...(await readPage(db, query)), total };
  });
}

export async function getDevice(db: Database, id: string, now: Date): Promise<DeviceDetail> {
  const row = await selectDevices(db).where('id', '=', id).executeTakeFirst();
  if (!row) throw notFound('device', id);
  return { ...present(row), certificates: await listCertificates(db, id, now) };
}

export const EXPORT_HEADER = [
  'id',
  'name',
  'fleet',
  'tags',
  'simulated',
  'presence',
  'last_seen_at',
  'enrolled_at',
  'archived_at',
];

/** Reads a page at a time, so that a slow download holds no database connection. */
export async function* exportRows(db: Database, query: DeviceExportQuery): AsyncIterable<CsvRow> {
  // Last-seen times move while the export runs, which would drop or repeat devices between pages.
  const sort = query.sort === 'lastSeen' ? 'id' : query.sort;
  let cursor: string | undefined;
  do {
    const page = await readPage(db, { ...query, sort, limit: EXPORT_PAGE_ROWS, cursor });
    for (const device of page.items) {
      yield [
        device.id,
        device.name,
        device.fleet,
        device.tags.join(' '),
        String(device.simulated),
        device.presence,
        device.lastSeenAt,
        device.enrolledAt,
        device.archivedAt,
      ];
    }
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
}

export async function listTags(db: Database, page: { limit: number; cursor?: string }) {
  const { rows } = await sql<{ id: string; deviceCount: number }>`
    SELECT tag COLLATE "C" AS id, count(*)::int AS "deviceCount" FROM devices, unnest(tags) AS tag
    WHERE archived_at IS NULL AND tag COLLATE "C" > ${readCursor(page.cursor, idSchema) ?? ''}
    GROUP BY 1 ORDER BY 1 LIMIT ${page.limit + 1}`.execute(db);
  return toPage(rows, page.limit, { keyOf: (row) => row.id, present: (row) => row });
}
