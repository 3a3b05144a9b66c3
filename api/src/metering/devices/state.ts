import type { DeviceState } from '@sublet/schemas/http/device-state';
import { sql } from 'kysely';
import { readSuspension } from '../../fleet/suspensions/read.ts';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import type { Epoch } from '../rules/epoch.ts';
import { type LiveState, NO_LIVE_STATE } from '../rules/live-state.ts';
import { presenceAt } from '../rules/presence.ts';
import { readServices } from './services.ts';

function isoOrNull(instantMs: number | null): string | null {
  return instantMs === null ? null : new Date(instantMs).toISOString();
}

function presentLastReport({ latest, link }: LiveState, epoch: Epoch | null) {
  if (latest === null) return null;
  const { sentAtMs, receivedAtMs, ...reported } = latest;
  return {
    ...reported,
    receivedAt: new Date(receivedAtMs).toISOString(),
    nextReportMs: link.nextReportMs,
    tasks: (epoch?.marks ?? []).map(({ task, tier, ticks, slices, preemptions, hold }) => ({
      task,
      tier,
      ticks: String(ticks),
      slices,
      preemptions,
      held: hold !== undefined,
    })),
  };
}

function presentHealth({ health }: LiveState): DeviceState['health'] {
  if (!health) return null;
  return {
    reportedAt: new Date(health.receivedAtMs).toISOString(),
    resetReason: health.resetReason ?? null,
    signalDbm: health.signalDbm ?? null,
    freeHeapBytes: health.freeHeapBytes ?? null,
    lowestFreeHeapBytes: health.lowestFreeHeapBytes ?? null,
    deadlineMisses: health.deadlineMisses ?? null,
  };
}

async function readInventory(db: Database, deviceId: string): Promise<DeviceState['inventory']> {
  const firmware = await db
    .selectFrom('device_inventories')
    .select(['reported_at', 'chip', 'firmware_version as version', 'image_digest as digest'])
    .where('device_id', '=', deviceId)
    .executeTakeFirst();
  if (!firmware) return null;

  const tasks = await db
    .selectFrom('reported_programs')
    .select(['task_id as task', 'program_id as program', 'state'])
    .where('device_id', '=', deviceId)
    .orderBy('task_id')
    .execute();
  const { reported_at, ...image } = firmware;
  return { reportedAt: reported_at.toISOString(), firmware: image, tasks };
}

async function readWrittenOff(db: Database, deviceId: string) {
  const rows = await db
    .selectFrom('unbilled_ticks')
    .select(['task_id', 'ticks', 'last_at'])
    .where('device_id', '=', deviceId)
    .where('reason', '=', 'written_off')
    .orderBy('task_id')
    .execute();
  return rows.map(({ task_id, ticks, last_at }) => ({
    task: task_id,
    ticks,
    lastAt: last_at.toISOString(),
  }));
}

async function readRefusals(db: Database, deviceId: string) {
  const rows = await db
    .selectFrom('refusals')
    .select(['cause', 'count', 'last_at', 'detail', 'sample'])
    .where('device_id', '=', deviceId)
    .orderBy('last_at', 'desc')
    .execute();
  return rows.map(({ count, last_at, ...refusal }) => ({
    ...refusal,
    count: Number(count),
    lastAt: last_at.toISOString(),
  }));
}

export async function readDeviceState(db: Database, id: string, now: Date): Promise<DeviceState> {
  const { rows } = await sql<{ live: LiveState | null; epoch: Epoch | null }>`
    SELECT device_states.state -> 'live' AS live, epochs.state AS epoch
    FROM devices
    LEFT JOIN device_states ON device_states.device_id = devices.id
    LEFT JOIN epochs ON epochs.device_id = devices.id
      AND epochs.epoch = device_states.state #>> '{live,latest,epoch}'
    WHERE devices.id = ${id}`.execute(db);
  const [stored] = rows;
  if (!stored) throw notFound('device', id);

  const live = stored.live ?? NO_LIVE_STATE;
  return {
    presence: presenceAt(live.link, now.getTime()),
    lastSeenAt: isoOrNull(live.link.lastSeenAtMs),
    overdueAt: isoOrNull(live.link.overdueAtMs),
    clockFlagged: live.clockFlagged,
    suspension: await readSuspension(db, id, now),
    lastReport: presentLastReport(live, stored.epoch),
    banned: live.banned.map(({ untilMs, ...ban }) => ({ ...ban, until: isoOrNull(untilMs) })),
    health: presentHealth(live),
    inventory: await readInventory(db, id),
    services: await readServices(db, id),
    writtenOff: await readWrittenOff(db, id),
    refusals: await readRefusals(db, id),
  };
}
