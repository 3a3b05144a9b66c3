import type { StandingGap, StandingPlacement, StandingQuery } from '@sublet/schemas/http/placing';
import { id as idSchema } from '@sublet/schemas/ids';
import { type InferResult, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { pageNewestFirst, readCursor, toPage } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import { instantOrNull } from '../../platform/queries.ts';

type MemberState = StandingGap['state'] | 'placed';

/**
 * Rows of device, state and reason for the query's `standing`. A device that has the task without
 * being a member has no state. The planner expects a new standing placement to have no devices, and
 * would take quadratic time over any join but a full one, which it cannot run as a nested loop.
 */
const members = sql`(
  SELECT member.device_id AS device, refusal AS reason, CASE
    WHEN member.device_id IS NULL THEN NULL
    WHEN placed.device_id IS NOT NULL THEN 'placed'
    WHEN settled THEN 'removed'
    WHEN refusal IS NOT NULL THEN 'refused'
    ELSE 'waiting' END AS state
  FROM (SELECT * FROM standing_devices WHERE standing_id = standing.id) AS member
  FULL JOIN (
    SELECT device_id FROM placements WHERE task_id = standing.task_id AND until IS NULL
  ) AS placed ON placed.device_id = member.device_id
  WHERE standing.ended_at IS NULL
  -- Keeps an outer condition from turning it into a left join.
  OFFSET 0
) AS members`;

function selectStanding(db: Database) {
  const counts = sql<Partial<Record<MemberState, number>> | null>`(
    SELECT json_object_agg(state, count) FROM (
      SELECT state, count(*) FROM ${members} WHERE state IS NOT NULL GROUP BY state
    ) AS counted
  )`;
  return db
    .selectFrom('standing_placements as standing')
    .innerJoin('tasks', 'tasks.id', 'standing.task_id')
    .innerJoin('tenants', 'tenants.id', 'tasks.tenant_id')
    .selectAll('standing')
    .select(['tenant_id', 'tenants.name as tenant_name', 'colour_index', counts.as('counts')]);
}

function present(row: InferResult<ReturnType<typeof selectStanding>>[number]): StandingPlacement {
  return {
    id: row.id,
    task: row.task_id,
    tenant: row.tenant_id,
    tenantName: row.tenant_name,
    colourIndex: row.colour_index,
    fleet: row.fleet_id,
    tag: row.tag,
    ...{ placed: 0, waiting: 0, refused: 0, removed: 0, ...row.counts },
    createdAt: row.created_at.toISOString(),
    createdBy: row.created_by,
    endedAt: instantOrNull(row.ended_at),
  };
}

export async function listStandingPlacements(db: Database, query: StandingQuery) {
  let matching = selectStanding(db).where('ended_at', query.ended ? 'is not' : 'is', null);
  if (query.task) matching = matching.where('task_id', '=', query.task);
  if (query.fleet) matching = matching.where('fleet_id', '=', query.fleet);
  if (query.tag) matching = matching.where('tag', '=', query.tag);
  return pageNewestFirst(matching, query, present);
}

export async function getStandingPlacement(db: Database, id: string) {
  const row = await selectStanding(db).where('standing.id', '=', id).executeTakeFirst();
  if (!row) throw notFound('standing placement', id);
  return present(row);
}

export async function listGaps(db: Database, id: string, page: { limit: number; cursor?: string }) {
  const standing = db.selectFrom('standing_placements').select('id').where('id', '=', id);
  if (!(await standing.executeTakeFirst())) throw notFound('standing placement', id);

  const { rows } = await sql<StandingGap>`
    SELECT device, state, reason FROM standing_placements AS standing, LATERAL ${members}
    WHERE standing.id = ${id} AND state <> 'placed'
      AND device > ${readCursor(page.cursor, idSchema) ?? ''}
    ORDER BY device LIMIT ${page.limit + 1}`.execute(db);
  return toPage(rows, page.limit, { keyOf: (row) => row.device, present: (row) => row });
}
