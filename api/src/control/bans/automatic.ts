import type { AutomaticBanQuery, CrashGroup } from '@sublet/schemas/http/bans';
import { id } from '@sublet/schemas/ids';
import { sql } from 'kysely';
import { z } from 'zod';
import { idsOf, lockDevices, raiseDesiredVersions } from '../../fleet/devices/locks.ts';
import type { Database } from '../../platform/database.ts';
import { readCursor, toPage } from '../../platform/http/paging.ts';
import { conflict } from '../../platform/http/problem.ts';
import { instantOrNull, isAnyOf, type TenantScope, withinScope } from '../../platform/queries.ts';

const MAX_CRASH_GROUPS = 200;

/** Devices also report the bans that the server gave them, under these causes. */
const SERVERS_CAUSES = ['operator', 'budget'];

function automaticBans(db: Database, scope: TenantScope, filter: Partial<AutomaticBanQuery>) {
  let bans = db
    .selectFrom('reported_bans as ban')
    .innerJoin('placements', (join) =>
      join
        .onRef('placements.device_id', '=', 'ban.device_id')
        .onRef('placements.task_id', '=', 'ban.task_id')
        .on('placements.until', 'is', null),
    )
    .innerJoin('tasks', 'tasks.id', 'ban.task_id')
    .where('ban.cause', 'not in', SERVERS_CAUSES)
    .where(withinScope('tasks.tenant_id', scope));
  if (filter.task) bans = bans.where('ban.task_id', '=', filter.task);
  if (filter.device) bans = bans.where('ban.device_id', '=', filter.device);
  return bans;
}

export async function listAutomaticBans(
  db: Database,
  scope: TenantScope,
  query: AutomaticBanQuery,
) {
  const [task, device] = readCursor(query.cursor, z.tuple([id, id])) ?? ['', ''];
  const rows = await automaticBans(db, scope, query)
    .innerJoin('device_presence', 'device_presence.device_id', 'ban.device_id')
    .distinctOn(['ban.task_id', 'ban.device_id'])
    .select(['ban.device_id as device', 'ban.task_id as task', 'tenant_id as tenant'])
    .select(['ban.cause', 'ban.until'])
    .select(sql<boolean>`coalesce(ban_cleared_in_version, 0) > confirmed_version`.as('clearing'))
    .where(sql<boolean>`(ban.task_id, ban.device_id) > (${task}, ${device})`)
    .orderBy('ban.task_id')
    .orderBy('ban.device_id')
    .limit(query.limit + 1)
    .execute();
  return toPage(rows, query.limit, {
    keyOf: (row) => [row.task, row.device],
    present: (row) => ({ ...row, until: instantOrNull(row.until) }),
  });
}

/** Asks each device that has banned the task by itself to let it run. Gives their ids. */
export async function clearAutomaticBans(db: Database, filter: { task: string; device?: string }) {
  const banning = await automaticBans(db, null, filter).select('ban.device_id as id').execute();
  if (banning.length === 0) {
    throw conflict('task', `no device reports an automatic ban of "${filter.task}"`);
  }

  const ids = idsOf(await lockDevices(db, idsOf(banning)));
  await raiseDesiredVersions(db, ids);
  await sql`
    UPDATE placements SET ban_cleared_in_version = desired_version FROM devices
    WHERE devices.id = device_id AND task_id = ${filter.task} AND until IS NULL
      AND ${isAnyOf('device_id', ids)}`.execute(db);
  return ids;
}

type StoredGroup = Omit<CrashGroup, 'firstAt' | 'lastAt'> & { firstAt: Date; lastAt: Date };

/** Crashes across the fleet, by task and program, most first. */
export async function readCrashGroups(db: Database, scope: TenantScope, since: Date) {
  // A device tells of a crash by an event, by a ban, or by both. Only the event names the program,
  // so bans count where a device has more of them than of events.
  const { rows } = await sql<StoredGroup>`
    WITH told AS (
      SELECT id, at, task_id, device_id, kind, program_id, trap,
        CASE WHEN kind = 'crash' THEN message END AS message,
        count(*) FILTER (WHERE kind = 'crash') OVER (PARTITION BY task_id, device_id) AS events,
        row_number() OVER (PARTITION BY task_id, device_id, kind ORDER BY at) AS nth
      FROM device_events
      WHERE at >= ${since} AND kind IN ('crash', 'task_banned') AND (kind = 'crash' OR message = 'crash')
    )
    SELECT tasks.id AS task, tenant_id AS tenant, programs.id AS program, label AS "programLabel",
      count(*)::int AS crashes, count(DISTINCT device_id)::int AS devices,
      min(at) AS "firstAt", max(at) AS "lastAt",
      (array_agg(device_id ORDER BY at DESC, told.id DESC))[1] AS "lastDevice",
      (array_agg(message ORDER BY at DESC, told.id DESC) FILTER (WHERE kind = 'crash'))[1] AS "lastMessage",
      (array_agg(trap ORDER BY at DESC, told.id DESC) FILTER (WHERE kind = 'crash'))[1] AS "lastTrap"
    FROM told
    JOIN tasks ON tasks.id = told.task_id
    LEFT JOIN programs ON programs.id = program_id AND programs.task_id = tasks.id
    WHERE (kind = 'crash' OR nth > events) AND ${withinScope('tenant_id', scope)}
      AND (tasks.id, device_id) IN (SELECT task_id, device_id FROM placements)
    GROUP BY tasks.id, programs.id
    ORDER BY crashes DESC, tasks.id, programs.id LIMIT ${MAX_CRASH_GROUPS}`.execute(db);

  return rows.map((row) => ({
    ...row,
    firstAt: row.firstAt.toISOString(),
    lastAt: row.lastAt.toISOString(),
  }));
}
