import type { Task, TaskQuery } from '@sublet/schemas/http/tasks';
import { type InferResult, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { pageById } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import {
  containing,
  instantOrNull,
  type TenantScope,
  withinScope,
} from '../../platform/queries.ts';
import { isPlacementPending } from '../placements/changed.ts';
import { countOpenPlacements } from '../placements/steps.ts';

function selectTasks(db: Database, scope: TenantScope) {
  return db
    .with(
      // Materialised, so that the devices' bans are unpacked once and not for each task.
      (cte) => cte('bans').materialized(),
      (query) =>
        query
          .selectFrom('reported_bans as ban')
          .innerJoin('placements', (join) =>
            join
              .onRef('placements.device_id', '=', 'ban.device_id')
              .onRef('placements.task_id', '=', 'ban.task_id')
              .on('placements.until', 'is', null),
          )
          .select(['ban.task_id', sql<number>`count(DISTINCT ban.device_id)::int`.as('devices')])
          .groupBy('ban.task_id'),
    )
    .selectFrom('tasks')
    .innerJoin('tenants', 'tenants.id', 'tasks.tenant_id')
    .leftJoin('bans', 'bans.task_id', 'tasks.id')
    .leftJoin('task_programs', 'task_programs.task_id', 'tasks.id')
    .selectAll('tasks')
    .select([
      'tenants.name as tenant_name',
      'tenants.colour_index',
      'bans.devices as banned_count',
      'program_ids',
      countOpenPlacements('tasks.id').as('device_count'),
      sql<number>`(
        SELECT count(*)::int FROM placements LEFT JOIN device_states USING (device_id),
          LATERAL (SELECT coalesce(reported_version, 0) AS confirmed_version) AS heard
        WHERE task_id = tasks.id AND until IS NULL AND ${isPlacementPending}
      )`.as('pending_count'),
    ])
    .where(withinScope('tasks.tenant_id', scope));
}

function present(row: InferResult<ReturnType<typeof selectTasks>>[number]): Task {
  return {
    id: row.id,
    tenant: row.tenant_id,
    tenantName: row.tenant_name,
    colourIndex: row.colour_index,
    tier: row.tier_id,
    stackBytes: row.stack_bytes,
    memoryBytes: row.memory_bytes,
    codeBytes: row.code_bytes,
    program: row.program_ids?.[0] ?? null,
    deviceCount: row.device_count,
    bannedCount: row.banned_count ?? 0,
    pendingCount: row.pending_count,
    createdAt: row.created_at.toISOString(),
    archivedAt: instantOrNull(row.archived_at),
  };
}

export async function listTasks(db: Database, scope: TenantScope, query: TaskQuery) {
  let matching = selectTasks(db, scope).where(
    'tasks.archived_at',
    query.archived ? 'is not' : 'is',
    null,
  );
  if (query.search) matching = matching.where('tasks.id', 'ilike', containing(query.search));
  if (query.tenant) matching = matching.where('tasks.tenant_id', '=', query.tenant);
  if (query.tier) matching = matching.where('tasks.tier_id', '=', query.tier);

  return pageById(matching, query, present, 'tasks.id');
}

export async function getTask(db: Database, scope: TenantScope, id: string): Promise<Task> {
  const row = await selectTasks(db, scope).where('tasks.id', '=', id).executeTakeFirst();
  if (!row) throw notFound('task', id);
  return present(row);
}
