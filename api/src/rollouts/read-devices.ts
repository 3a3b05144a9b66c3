import type {
  DeviceUpdate,
  RolloutDevice,
  RolloutDeviceQuery,
} from '@sublet/schemas/http/rollouts';
import { deviceId } from '@sublet/schemas/ids';
import type { InferResult } from 'kysely';
import type { Database } from '../platform/database.ts';
import { readCursor, toPage } from '../platform/http/paging.ts';
import { notFound } from '../platform/http/problem.ts';
import { instantOrNull } from '../platform/queries.ts';
import { findRollout, releaseNamedBy } from './read.ts';
import { detailOf } from './rules/wording.ts';

function parts(db: Database) {
  return db
    .selectFrom('rollout_devices as part')
    .innerJoin('devices', 'devices.id', 'part.device_id')
    .innerJoin('device_presence', 'device_presence.device_id', 'part.device_id')
    .leftJoin('releases as given', 'given.id', 'part.release_id')
    .leftJoin('update_failures', 'update_failures.device_id', 'part.device_id')
    .selectAll('part')
    .select(['devices.name', 'presence', 'given.size_bytes', 'resting_until'])
    .select(releaseNamedBy('part.release_id').as('release'));
}

function ifAhead(instant: Date | null, now: Date): string | null {
  return instant !== null && instant > now ? instant.toISOString() : null;
}

function present(row: InferResult<ReturnType<typeof parts>>[number], now: Date): RolloutDevice {
  const { name, presence, wave, state, reason, release } = row;
  return {
    device: row.device_id,
    name,
    presence,
    rollout: row.rollout_id,
    wave,
    state,
    reason,
    detail: reason === null ? null : detailOf(state, reason),
    release,
    previousVersion: row.previous_version,
    receivedBytes: row.received_bytes,
    sizeBytes: row.size_bytes,
    joinedLater: row.joined_later,
    restingUntil: ifAhead(row.resting_until, now),
    offeredAt: instantOrNull(row.offered_at),
    finishedAt: instantOrNull(row.finished_at),
  };
}

export async function listParts(db: Database, id: string, query: RolloutDeviceQuery, now: Date) {
  await findRollout(db, id);
  const { state, wave, limit } = query;
  const after = readCursor(query.cursor, deviceId);
  let chosen = parts(db).where('rollout_id', '=', id);
  if (state === 'crashing') {
    chosen = chosen.where('part.state', '=', 'updated').where('reason', '=', 'crashing');
  } else if (state) {
    chosen = chosen.where('part.state', '=', state);
  }
  if (wave !== undefined) chosen = chosen.where('wave', '=', wave);
  if (after) chosen = chosen.where('part.device_id', '>', after);

  const rows = await chosen
    .orderBy('part.device_id')
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, {
    keyOf: (row) => row.device_id,
    present: (row) => present(row, now),
  });
}

export async function readDeviceUpdate(db: Database, id: string, now: Date): Promise<DeviceUpdate> {
  const device = await db
    .selectFrom('devices')
    .leftJoin('update_failures', 'device_id', 'devices.id')
    .select(['in_a_row', 'resting_until'])
    .where('id', '=', id)
    .executeTakeFirst();
  if (!device) throw notFound('device', id);

  const running = await db
    .selectFrom('device_inventories')
    .leftJoin('releases', 'releases.digest', 'image_digest')
    .select(['firmware_version as version', 'image_digest as digest', 'releases.id as release'])
    .select(['on_trial as onTrial', 'takes_updates as takesUpdates'])
    .where('device_id', '=', id)
    .executeTakeFirst();
  const latest = await parts(db)
    .innerJoin('rollouts', 'rollouts.id', 'rollout_id')
    .where('part.device_id', '=', id)
    .orderBy('is_followed', 'desc')
    .orderBy('rollouts.position', 'desc')
    .limit(1)
    .executeTakeFirst();
  return {
    running: running ?? null,
    latest: latest ? present(latest, now) : null,
    failuresInARow: device.in_a_row ?? 0,
    restingUntil: ifAhead(device.resting_until, now),
  };
}
