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

/** Crashes across the fleet, by task, most first. */
export async function readCrashGroups(db: Database, scope: TenantScope, since: Date) {
  // A device tells of a crash by an event, by a ban, or by both, so the larger count is taken.
  const { rows } = await sql<StoredGroup>`
    WITH by_device AS (
      SELECT task_id, device_id, min(at) AS first_at, max(at) AS last_at,
        greatest(count(*) FILTER (WHERE kind = 'crash'), count(*) FILTER (WHERE kind <> 'crash')) AS crashes,
        (array_agg(message ORDER BY at DESC) FILTER (WHERE kind = 'crash'))[1] AS message
      FROM device_events
      WHERE at >= ${since} AND kind IN ('crash', 'task_banned') AND (kind = 'crash' OR message = 'crash')
      GROUP BY task_id, device_id
    )
    SELECT task_id AS task, tenant_id AS tenant, sum(crashes)::int AS crashes, count(*)::int AS devices,
      min(first_at) AS "firstAt", max(last_at) AS "lastAt",
      (array_agg(device_id ORDER BY last_at DESC))[1] AS "lastDevice",
      (array_agg(message ORDER BY last_at DESC))[1] AS "lastMessage"
    FROM by_device JOIN tasks ON tasks.id = task_id
    WHERE ${withinScope('tenant_id', scope)} AND (task_id, device_id) IN (SELECT task_id, device_id FROM placements)
    GROUP BY task_id, tenant_id ORDER BY crashes DESC, task_id LIMIT ${MAX_CRASH_GROUPS}`.execute(
    db,
  );

  return rows.map((row) => ({
    ...row,
    firstAt: row.firstAt.toISOString(),
    lastAt: row.lastAt.toISOString(),
  }));
}
