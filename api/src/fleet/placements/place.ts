import { MAX_OPEN_PLACEMENTS } from '@sublet/schemas/http/placements';
import { monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { conflict, invalidField } from '../../platform/http/problem.ts';
import { archivedReference, isAnyOf, unknownReference } from '../../platform/queries.ts';
import { holdBooks } from '../../pricing/books-lock.ts';
import { requireUninvoicedFrom } from '../../pricing/invoiced-months.ts';
import { requireTierPriced } from '../../pricing/priced-tiers.ts';
import { idsOf, type LockedDevice, raiseDesiredVersions } from '../devices/locks.ts';

const EARLIEST_SINCE = new Date('2000-01-01T00:00:00Z');
const MAX_AHEAD_MS = 5 * 60_000;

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

async function withoutTask(db: Database, task: string, deviceIds: string[]): Promise<string[]> {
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

async function checkRoom(db: Database, field: string, deviceIds: string[]): Promise<void> {
  const full = await db
    .selectFrom('placements')
    .select('device_id')
    .where('until', 'is', null)
    .where(isAnyOf('device_id', deviceIds))
    .groupBy('device_id')
    .having(sql`count(*)`, '>=', MAX_OPEN_PLACEMENTS)
    .limit(1)
    .executeTakeFirst();
  if (full) {
    throw conflict(
      field,
      `device "${full.device_id}" already has ${MAX_OPEN_PLACEMENTS} tasks, the most it can report`,
    );
  }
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

/** Every placement is made here. Devices that already have the task are left as they are. */
export async function placeTask(db: Database, request: PlacementRequest, now: Date) {
  const { task, since, field } = request;
  if (since) checkSince(since, now);
  await holdBooks(db);
  const { tenant, tier } = await holdActiveTask(db, task);

  const from = monthOf(since ?? now);
  await requireUninvoicedFrom(db, { tenant }, from, 'since');
  await requireTierPriced(db, { tenant, tier, from }, 'task');

  const devices = await request.lockDevices();
  const archived = devices.find((device) => device.archived_at);
  if (archived) throw archivedReference(field, 'device', archived.id);

  const deviceIds = await withoutTask(db, task, idsOf(devices));
  await checkRoom(db, field, deviceIds);
  if (since) await checkNoOverlap(db, task, deviceIds, since);

  await raiseDesiredVersions(db, deviceIds);
  // A removal that won the lock may have ended a placement just after this request's `now`.
  const { rows: placed } = await sql<{ id: string; device: string }>`
    INSERT INTO placements (task_id, device_id, since, added_in_version)
    SELECT ${task}, id, greatest(${since ?? now}, latest.until), desired_version
    FROM devices LEFT JOIN (
      SELECT device_id, max(until) AS until FROM placements
      WHERE task_id = ${task} AND until > since AND ${isAnyOf('device_id', deviceIds)}
      GROUP BY device_id
    ) AS latest ON device_id = id
    WHERE ${isAnyOf('id', deviceIds)}
    ORDER BY id
    RETURNING id, device_id AS device`.execute(db);
  return { selected: devices.length, placed };
}
