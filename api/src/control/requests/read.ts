import type { RequestQuery, RequestState, TenantRequest } from '@sublet/schemas/http/requests';
import { type InferResult, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { countRows, pageNewestFirst } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import { instantOrNull, type TenantScope, withinScope } from '../../platform/queries.ts';

/** An open request reads as withdrawn for as long as its task or its tenant is archived. */
const closedAt = sql<Date | null>`coalesce(closed_at, tasks.archived_at, tenants.archived_at)`;
const state = sql<RequestState>`
  CASE WHEN state = 'open' AND ${closedAt} IS NOT NULL THEN 'withdrawn' ELSE state END`;

const targetName = sql<string>`coalesce(
  (SELECT name FROM tiers WHERE id = target_id AND request.kind = 'tier'),
  (SELECT name FROM fleets WHERE id = target_id AND request.kind = 'place'),
  target_id
)`;

function selectRequests(db: Database, scope: TenantScope) {
  return db
    .selectFrom('tenant_requests as request')
    .innerJoin('tasks', 'tasks.id', 'request.task_id')
    .innerJoin('tenants', 'tenants.id', 'tasks.tenant_id')
    .selectAll('request')
    .select([
      'tenant_id',
      'tenants.name as tenant_name',
      'colour_index',
      'tier_id',
      targetName.as('target_name'),
      state.as('shown_state'),
      closedAt.as('shown_closed_at'),
    ])
    .where(withinScope('tenant_id', scope));
}

type Row = InferResult<ReturnType<typeof selectRequests>>[number];

function present(row: Row, scope: TenantScope): TenantRequest {
  const isStaff = scope === null;
  return {
    id: row.id,
    kind: row.kind,
    state: row.shown_state,
    tenant: row.tenant_id,
    tenantName: row.tenant_name,
    colourIndex: row.colour_index,
    task: row.task_id,
    taskTier: row.tier_id,
    target: row.target_id,
    targetName: row.target_name,
    devices: row.device_count,
    note: row.note,
    createdAt: row.created_at.toISOString(),
    createdBy: isStaff ? row.created_by : null,
    closedAt: instantOrNull(row.shown_closed_at),
    closedBy: isStaff ? row.closed_by : null,
    reason: row.reason,
    placed: row.placed_count,
  };
}

export async function listRequests(db: Database, scope: TenantScope, query: RequestQuery) {
  let matching = selectRequests(db, scope);
  if (query.state === 'closed') matching = matching.where(state, '!=', 'open');
  else if (query.state) matching = matching.where(state, '=', query.state);
  if (query.tenant) matching = matching.where('tenant_id', '=', query.tenant);
  if (query.task) matching = matching.where('task_id', '=', query.task);

  const total = await countRows(matching);

  const page = await pageNewestFirst(matching, query, (row) => present(row, scope));
  return { ...page, total };
}

export async function getRequest(db: Database, scope: TenantScope, id: string) {
  const row = await selectRequests(db, scope).where('request.id', '=', id).executeTakeFirst();
  if (!row) throw notFound('request', id);
  return present(row, scope);
}
