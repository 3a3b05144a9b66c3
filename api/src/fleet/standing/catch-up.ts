import { sql } from 'kysely';
import { recordAudit } from '../../platform/audit.ts';
import type { Database } from '../../platform/database.ts';
import { Doorbell } from '../../platform/doorbell.ts';
import { Problem } from '../../platform/http/problem.ts';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { repeat } from '../../platform/repeat.ts';
import { given } from '../../platform/rows.ts';
import type { Running, Services } from '../../platform/services.ts';
import { idsOf, lockDevices } from '../devices/locks.ts';
import { changeToDevices } from '../devices/selection.ts';
import { findMisfits } from '../placements/capacity.ts';
import { describeMisfit } from '../placements/misfit.ts';
import { holdPlaceableTask, placeOnDevices } from '../placements/place.ts';

const MIN_REST_MS = 250;
/** Changes to the fleet ring the bell. This covers the rest, such as a tier that gets a price. */
const LOOK_ANYWAY_MS = 15_000;

interface Standing {
  id: string;
  task: string;
}

function selectUnsettled(db: Database) {
  return db
    .selectFrom('standing_devices')
    .innerJoin('standing_placements', 'standing_placements.id', 'standing_id')
    .where('settled', '=', false)
    .where('ended_at', 'is', null);
}

/** Locks the task, and says why it cannot be placed on any device, if that is so. */
async function obstacleTo(db: Database, task: string, now: Date): Promise<string | undefined> {
  try {
    await holdPlaceableTask(db, task, now);
    return undefined;
  } catch (error) {
    if (error instanceof Problem) return error.errors?.[0]?.message ?? error.message;
    throw error;
  }
}

/** The devices that can take the task now, and those whose reason for refusing it is new. */
async function findNews(db: Database, standing: Standing, obstacle?: string, among?: string[]) {
  let unsettled = selectUnsettled(db).where('standing_id', '=', standing.id);
  if (among) unsettled = unsettled.where(isAnyOf('device_id', among));
  const devices = await unsettled.select(['device_id as id', 'refusal as known']).execute();

  const misfits = obstacle ? [] : await findMisfits(db, idsOf(devices), standing.task);
  const reasons = new Map(
    misfits.map((each) => [each.device, describeMisfit(each, standing.task)]),
  );
  return devices
    .map((device) => ({ ...device, refusal: obstacle ?? reasons.get(device.id) }))
    .filter(({ refusal, known }) => refusal !== known);
}

async function catchUp(db: Database, standing: Standing, now: Date): Promise<void> {
  const { id, task } = standing;
  const obstacle = await obstacleTo(db, task, now);
  // A first look without locks, so that devices that are still full are not locked on every round.
  const candidates = idsOf(await findNews(db, standing, obstacle));
  if (candidates.length === 0) return;

  await lockDevices(db, candidates);
  const news = await findNews(db, standing, obstacle, candidates);
  const refused = news.filter(({ refusal }) => refusal !== undefined);
  await sql`
    UPDATE standing_devices SET refusal = given.refusal
    FROM ${given<{ id: string; refusal?: string }>(refused, { id: 'text', refusal: 'text' })}
    WHERE standing_id = ${id} AND device_id = given.id`.execute(db);

  const deviceIds = idsOf(news.filter(({ refusal }) => refusal === undefined));
  if (deviceIds.length > 0) {
    await placeOnDevices(db, { task, deviceIds, field: 'task', byStanding: true }, now);
    const change = changeToDevices(deviceIds, { task, standingPlacement: id });
    await recordAudit(db, { ...change, action: 'placement.standing', actor: 'standing placement' });
  }
  await announce(db, ['fleet', 'devices']);
}

/** Places tasks on devices that have joined, or that now have room. The oldest rule goes first. */
export function startStandingPlacements({ db, log, live }: Services): Running {
  const change = new Doorbell(live, 'fleet');

  return repeat({ name: 'Standing placements', restMs: MIN_REST_MS, log }, async (stopping) => {
    const behind = await selectUnsettled(db)
      .select(['id', 'task_id as task', 'position'])
      .distinct()
      .orderBy('position')
      .execute();
    for (const standing of behind) {
      if (stopping.aborted) return;
      try {
        await db.transaction().execute((trx) => catchUp(trx, standing, new Date()));
      } catch (error) {
        log.error({ err: error, standing: standing.id }, 'A standing placement was not applied');
      }
    }
    await change.wait(LOOK_ANYWAY_MS, stopping);
  });
}
