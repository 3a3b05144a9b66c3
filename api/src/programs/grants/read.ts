// A tenant that asks for a peer must not learn whether that task exists, until its tenant agrees.
// So whatever it sees, filters by or counts comes from `shown_status`.

import type { Grant, GrantQuery, GrantState } from '@sublet/schemas/http/grants';
import { type InferResult, sql, type SqlBool } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { countRows, pageNewestFirst } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import { instantOrNull, type TenantScope, withinScope } from '../../platform/queries.ts';

/** The task that is asked hears of it only once an operator has approved. */
function isAskedOf(scope: TenantScope) {
  return sql<SqlBool>`(
    ${withinScope('peer.tenant_id', scope)} AND status NOT IN ('requested', 'refused')
  )`;
}

function stateSeenBy(scope: TenantScope) {
  return sql<GrantState>`CASE WHEN tasks.tenant_id = ${scope} THEN shown_status ELSE status END`;
}

/** An approved one is always listed, since it counts towards the task's limit. */
const isOfInterest = sql<SqlBool>`(status = 'approved' OR (
  tasks.archived_at IS NULL AND tenants.archived_at IS NULL AND (is_current OR EXISTS (
    SELECT FROM programs
    WHERE task_id = tasks.id AND programs.status = 'uploaded' AND need = ANY(needs)
  ))
))`;

function selectGrants(db: Database, scope: TenantScope) {
  return db
    .selectFrom('grants')
    .innerJoin('tasks', 'tasks.id', 'grants.task_id')
    .innerJoin('tenants', 'tenants.id', 'tasks.tenant_id')
    .leftJoin('tasks as peer', (join) => join.on(sql<SqlBool>`need = 'peer:' || peer.id`))
    .selectAll('grants')
    .select(['tasks.tenant_id', 'tenants.name as tenant_name', 'peer.tenant_id as peer_tenant'])
    .select(stateSeenBy(scope).as('state'))
    .where((eb) => eb.or([withinScope('tasks.tenant_id', scope), isAskedOf(scope)]));
}

type Row = InferResult<ReturnType<typeof selectGrants>>[number];

function present(row: Row, scope: TenantScope): Grant {
  const isStaff = scope === null;
  return {
    id: row.id,
    task: row.task_id,
    tenant: row.tenant_id,
    tenantName: row.tenant_name,
    need: row.need,
    peerTenant: isStaff || row.peer_tenant === scope ? row.peer_tenant : null,
    state: row.state,
    inForce: row.state === 'approved' && row.is_current,
    reason: isStaff || row.tenant_id === scope ? row.reason : null,
    requestedAt: row.requested_at.toISOString(),
    decidedAt: isStaff ? instantOrNull(row.decided_at) : null,
    decidedBy: isStaff ? row.decided_by : null,
  };
}

function isDeclaredBy(program: string) {
  return sql<SqlBool>`EXISTS (
    SELECT FROM programs WHERE id = ${program} AND task_id = tasks.id AND need = ANY(needs)
  )`;
}

export async function listGrants(db: Database, scope: TenantScope, query: GrantQuery) {
  const { state, task, peer, program } = query;
  let matching = selectGrants(db, scope).where(program ? isDeclaredBy(program) : isOfInterest);
  if (state === 'decided') matching = matching.where(stateSeenBy(scope), '!=', 'requested');
  else if (state) matching = matching.where(stateSeenBy(scope), '=', state);
  if (task) matching = matching.where('tasks.id', '=', task);
  if (peer) matching = matching.where('peer.id', '=', peer).where(isAskedOf(scope));

  const total = await countRows(matching);

  const page = await pageNewestFirst(
    matching,
    query,
    (row) => present(row, scope),
    'grants.position',
  );
  return { ...page, total };
}

export async function getGrant(db: Database, scope: TenantScope, id: string): Promise<Grant> {
  const row = await selectGrants(db, scope).where('grants.id', '=', id).executeTakeFirst();
  if (!row) throw notFound('grant', id);
  return present(row, scope);
}

/** The requests from one tenant that another has before it. */
export async function countUnanswered(db: Database, asker: string, asked: string): Promise<number> {
  const rows = await selectGrants(db, asked)
    .where('tasks.tenant_id', '=', asker)
    .where('status', '=', 'awaiting_peer')
    .where(isOfInterest)
    .execute();
  return rows.length;
}
