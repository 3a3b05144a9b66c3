import { MINUTE_MS } from '@sublet/schemas/durations';
import { monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { conflict, invalidField } from '../../platform/http/problem.ts';
import { archivedReference, isAnyOf, unknownReference } from '../../platform/queries.ts';
import { holdBooks } from '../../pricing/books-lock.ts';
import { requireUninvoicedFrom } from '../../pricing/invoiced-months.ts';
import { requireTierPriced } from '../../pricing/priced-tiers.ts';
import { idsOf, type LockedDevice, raiseDesiredVersions } from '../devices/locks.ts';
import { requireFit } from './capacity.ts';

const EARLIEST_SINCE = new Date('2000-01-01T00:00:00Z');
const MAX_AHEAD_MS = 5 * MINUTE_MS;

export interface PlacementRequest {
  task: string;
  since?: Date;
  /** The request's field that names the devices, for refusals. */
  field: string;
  /** Called once the task is locked, which has to come first. */
  lockDevices: () => Promise<LockedDevice[]>;
}

function checkSince(since: Date, now: Date): void {
  if (since < EARLIEST_SINCE) throw invalidField('since', 'must not be before the year 2000');
  if (since.getTime() > now.getTime() + MAX_AHEAD_MS) {
    throw invalidField('since', 'must not be more than 5 minutes in the future');
  }
}

/** Keeps the task and its tenant from being archived or changed until the transaction ends. */
async function holdActiveTask(db: Database, id: string) {
  const tenant = await db
    .selectFrom('tenants')
    .select(['id', 'archived_at'])
    .where('id', '=', db.selectFrom('tasks').select('tenant_id').where('id', '=', id))
    .forShare()
    .executeTakeFirst();
  if (!tenant) throw unknownReference('task', id);
  if (tenant.archived_at) throw archivedReference('task', 'its tenant', tenant.id);

  const task = await db
    .selectFrom('tasks')
    .select(['tier_id', 'archived_at'])
    .where('id', '=', id)
    .forShare()
    .executeTakeFirstOrThrow();
  if (task.archived_at) throw archivedReference('task', 'task', id);
  return { tenant: tenant.id, tier: task.tier_id };
}

export async function withoutTask(
  db: Database,
  task: string,
  deviceIds: string[],
): Promise<string[]> {
  const open = await db
    .selectFrom('placements')
    .select('device_id')
    .where('task_id', '=', task)
    .where('until', 'is', null)
    .where(isAnyOf('device_id', deviceIds))
    .execute();
  const placed = new Set(open.map((placement) => placement.device_id));
  return deviceIds.filter((id) => !placed.has(id));
}

async function checkNoOverlap(db: Database, task: string, deviceIds: string[], since: Date) {
  const earlier = await db
    .selectFrom('placements')
    .select(['device_id', 'until'])
    .where('task_id', '=', task)
    .where(isAnyOf('device_id', deviceIds))
    .where('until', '>', since)
    .whereRef('until', '>', 'since')
    .orderBy('until', 'desc')
    .limit(1)
    .executeTakeFirst();
  if (earlier?.until) {
    const until = earlier.until.toISOString();
    throw conflict('since', `task "${task}" was already on "${earlier.device_id}" until ${until}`);
  }
}

/** Locks the books, the tenant and the task, and refuses a task whose use could not be billed. */
export async function holdPlaceableTask(db: Database, task: string, since: Date): Promise<void> {
  await holdBooks(db);
  const { tenant, tier } = await holdActiveTask(db, task);

  const from = monthOf(since);
  await requireUninvoicedFrom(db, { tenant }, from, 'since');
  await requireTierPriced(db, { tenant, tier, from }, 'task');
}

/** Standing placements leave these devices alone from now on, even if the task is removed. */
async function settleStanding(db: Database, task: string, deviceIds: string[]): Promise<void> {
  const ofTask = db.selectFrom('standing_placements').select('id').where('task_id', '=', task);
  await db
    .updateTable('standing_devices')
    .set({ settled: true, refusal: null })
    .where('settled', '=', false)
    .where('standing_id', 'in', ofTask)
    .where(isAnyOf('device_id', deviceIds))
    .execute();
}

interface Placing extends Omit<PlacementRequest, 'lockDevices'> {
  deviceIds: string[];
  byStanding?: boolean;
}

/**
 * Every placement is made here, after `holdPlaceableTask` and with the devices locked.
 * Devices that already have the task are left as they are.
 */
export async function placeOnDevices(db: Database, placing: Placing, now: Date) {
  const { task, since, field, byStanding = false } = placing;
  const deviceIds = await withoutTask(db, task, placing.deviceIds);
  await requireFit(db, deviceIds, field, task);
  if (since) await checkNoOverlap(db, task, deviceIds, since);

  await settleStanding(db, task, deviceIds);
  await raiseDesiredVersions(db, deviceIds);
  // A removal that won the lock may have ended a placement just after this request's `now`.
  const { rows: placed } = await sql<{ id: string; device: string }>`
    INSERT INTO placements (task_id, device_id, since, added_in_version, by_standing)
    SELECT ${task}, id, greatest(${since ?? now}, latest.until), desired_version, ${byStanding}
    FROM devices LEFT JOIN (
      SELECT device_id, max(until) AS until FROM placements
      WHERE task_id = ${task} AND until > since AND ${isAnyOf('device_id', deviceIds)}
      GROUP BY device_id
    ) AS latest ON device_id = id
    WHERE ${isAnyOf('id', deviceIds)}
    ORDER BY id
    RETURNING id, device_id AS device`.execute(db);
  return placed;
}

export async function placeTask(db: Database, request: PlacementRequest, now: Date) {
  const { task, since, field } = request;
  if (since) checkSince(since, now);
  await holdPlaceableTask(db, task, since ?? now);

  const devices = await request.lockDevices();
  const archived = devices.find((device) => device.archived_at);
  if (archived) throw archivedReference(field, 'device', archived.id);

  const placed = await placeOnDevices(db, { task, since, field, deviceIds: idsOf(devices) }, now);
  return { selected: devices.length, placed };
}
