import type { StandingGap, StandingPlacement, StandingQuery } from '@sublet/schemas/http/placing';
import { id as idSchema } from '@sublet/schemas/ids';
import { type InferResult, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { pageNewestFirst, readCursor, toPage } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import { instantOrNull } from '../../platform/queries.ts';

type MemberState = StandingGap['state'] | 'placed';

// A look-up for each device, not a join: the planner expects a new standing placement to have
// no devices, and joins 10,000 of them in quadratic time.
const state = sql<MemberState>`CASE
  WHEN EXISTS (
    SELECT FROM placements
    WHERE task_id = owner.task_id AND device_id = member.device_id AND until IS NULL
  ) THEN 'placed'
  WHEN settled THEN 'removed'
  WHEN refusal IS NOT NULL THEN 'refused'
  ELSE 'waiting' END`;

function selectMembers(db: Database) {
  return db
    .selectFrom('standing_devices as member')
    .innerJoin('standing_placements as owner', 'owner.id', 'member.standing_id')
    .where('owner.ended_at', 'is', null)
    .select(['standing_id', 'member.device_id as device', state.as('state'), 'refusal as reason']);
}

function selectStanding(db: Database) {
  const counts = sql<Partial<Record<MemberState, number>> | null>`(
    SELECT json_object_agg(state, count) FROM (
      SELECT state, count(*) FROM ${selectMembers(db)} AS members
      WHERE standing_id = standing.id GROUP BY state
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
  await getStandingPlacement(db, id);
  const rows = await selectMembers(db)
    .where('standing_id', '=', id)
    .where(state, '!=', 'placed')
    .where('member.device_id', '>', readCursor(page.cursor, idSchema) ?? '')
    .$narrowType<{ state: StandingGap['state'] }>()
    .orderBy('member.device_id')
    .limit(page.limit + 1)
    .execute();
  return toPage(rows, page.limit, {
    keyOf: (row) => row.device,
    present: ({ device, state, reason }): StandingGap => ({ device, state, reason }),
  });
}
