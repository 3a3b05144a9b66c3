import type { Ban, BanQuery } from '@sublet/schemas/http/bans';
import { type InferResult, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { pageNewestFirst } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import { instantOrNull, type TenantScope, withinScope } from '../../platform/queries.ts';

/** A version above the server's own comes from before a restore, and confirms nothing. */
export const isUnconfirmed = sql<boolean>`
  confirmed_version NOT BETWEEN ban_targets.version AND devices.desired_version`;

export function targetsWithPresence(db: Database) {
  return db
    .selectFrom('ban_targets')
    .innerJoin('devices_with_presence as devices', 'devices.id', 'ban_targets.device_id');
}

function selectBans(db: Database, scope: TenantScope) {
  const counts = targetsWithPresence(db)
    .select([
      sql<number>`count(DISTINCT devices.id)::int`.as('devices'),
      sql<number>`count(DISTINCT devices.id) FILTER (WHERE ${isUnconfirmed})::int`.as('pending'),
    ])
    .where(sql<boolean>`ban_id = bans.id`)
    .as('counts');

  return db
    .selectFrom('bans')
    .innerJoin('tenants', 'tenants.id', 'bans.tenant_id')
    .crossJoinLateral(counts)
    .selectAll('bans')
    .select(['tenants.name', 'tenants.colour_index', 'counts.devices', 'counts.pending'])
    .select(
      sql<string | null>`(
        SELECT min(device_id) FROM ban_devices WHERE ban_id = bans.id AND on_listed_devices
        HAVING count(*) = 1
      )`.as('only_device'),
    )
    .where(withinScope('bans.tenant_id', scope));
}

type BanRow = InferResult<ReturnType<typeof selectBans>>[number];

function stateOf({ lifted_at, pending }: BanRow): Ban['state'] {
  if (lifted_at) return 'lifted';
  return pending > 0 ? 'pending' : 'applied';
}

function present(row: BanRow, scope: TenantScope): Ban {
  const isStaff = scope === null;
  return {
    id: row.id,
    state: stateOf(row),
    tenant: row.tenant_id,
    tenantName: row.name,
    colourIndex: row.colour_index,
    task: row.task_id,
    scope: row.on_listed_devices ? 'devices' : 'everywhere',
    device: isStaff || row.devices > 0 ? row.only_device : null,
    cause: row.cause,
    reason: row.reason,
    devices: row.devices,
    pendingDevices: row.pending,
    createdAt: row.created_at.toISOString(),
    createdBy: isStaff ? row.created_by : null,
    expiresAt: instantOrNull(row.expires_at),
    liftedAt: instantOrNull(row.lifted_at),
    liftedBy: isStaff ? row.lifted_by : null,
  };
}

export async function getBan(db: Database, scope: TenantScope, id: string): Promise<Ban> {
  const row = await selectBans(db, scope).where('bans.id', '=', id).executeTakeFirst();
  if (!row) throw notFound('ban', id);
  return present(row, scope);
}

export async function listBans(db: Database, scope: TenantScope, query: BanQuery) {
  const { inForce, tenant, task, device } = query;

  let bans = selectBans(db, scope);
  if (inForce !== undefined) bans = bans.where('lifted_at', inForce ? 'is' : 'is not', null);
  if (tenant) bans = bans.where('bans.tenant_id', '=', tenant);
  if (task) {
    bans = bans.where(sql<boolean>`
      coalesce(bans.task_id, ${task}) = ${task}
      AND bans.tenant_id = (SELECT tenant_id FROM tasks WHERE id = ${task})`);
  }
  if (device) {
    bans = bans.where(sql<boolean>`bans.id IN (
      SELECT ban_id FROM ban_devices WHERE device_id = ${device}
      UNION SELECT ban_id FROM ban_targets WHERE device_id = ${device}
    )`);
  }

  return pageNewestFirst(bans, query, (row) => present(row, scope));
}
