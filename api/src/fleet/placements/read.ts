import { type Placement, placementId, type PlacementQuery } from '@sublet/schemas/http/placements';
import { type InferResult, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { readCursor, toPage } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import { instantOrNull, type TenantScope, withinScope } from '../../platform/queries.ts';
import { isPlacementPending } from './changed.ts';

// Tenants read these rows, so they hold nothing that moves with a co-tenant, such as versions.
function selectPlacements(db: Database, scope: TenantScope) {
  return db
    .selectFrom('placements')
    .innerJoin('tasks', 'tasks.id', 'placements.task_id')
    .innerJoin('tenants', 'tenants.id', 'tasks.tenant_id')
    .innerJoin('device_presence', 'device_presence.device_id', 'placements.device_id')
    .select([
      'placements.id',
      'tasks.id as task',
      'tasks.tier_id as tier',
      'tenants.id as tenant',
      'tenants.name as tenantName',
      'tenants.colour_index as colourIndex',
      'placements.device_id as device',
      'presence',
      'since',
      'until',
      isPlacementPending.as('pending'),
      sql<boolean>`placements.until IS NULL AND EXISTS (
        SELECT FROM reported_bans WHERE device_id = placements.device_id AND task_id = tasks.id
      )`.as('banned'),
    ])
    .where(withinScope('tenants.id', scope));
}

function present(row: InferResult<ReturnType<typeof selectPlacements>>[number]): Placement {
  return { ...row, since: row.since.toISOString(), until: instantOrNull(row.until) };
}

export async function listPlacements(db: Database, scope: TenantScope, query: PlacementQuery) {
  const before = readCursor(query.cursor, placementId);
  let matching = selectPlacements(db, scope);
  if (before) matching = matching.where('placements.id', '<', before);
  if (query.task) matching = matching.where('tasks.id', '=', query.task);
  if (query.device) matching = matching.where('placements.device_id', '=', query.device);
  if (query.tenant) matching = matching.where('tenants.id', '=', query.tenant);
  if (query.state === 'open') matching = matching.where('until', 'is', null);

  const rows = await matching
    .orderBy('placements.id', 'desc')
    .limit(query.limit + 1)
    .execute();
  return toPage(rows, query.limit, { keyOf: (row) => row.id, present });
}

export async function getPlacement(db: Database, scope: TenantScope, id: string) {
  const row = await selectPlacements(db, scope).where('placements.id', '=', id).executeTakeFirst();
  if (!row) throw notFound('placement', id);
  return present(row);
}
