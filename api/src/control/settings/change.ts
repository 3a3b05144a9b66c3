import { isDeepStrictEqual } from 'node:util';
import type { FleetSettings, Scheduling } from '@sublet/schemas/http/fleet-settings';
import { idsOf, lockDevices, raiseDesiredVersions } from '../../fleet/devices/locks.ts';
import { requireFit } from '../../fleet/placements/capacity.ts';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import type { Setup } from '../rules/impact.ts';
import { assess, notifyTenants } from '../tiers/preview.ts';
import { readSettings } from './read.ts';

function schedulingOf(settings: FleetSettings): Scheduling {
  const { policy, sliceMs, roundsPerWake, sleepMs, reportIntervalMs } = settings;
  return { policy, sliceMs, roundsPerWake, sleepMs, reportIntervalMs };
}

export function assessSettings(db: Database, id: string, settings: FleetSettings, now: Date) {
  function propose(setup: Setup): Setup {
    if (!setup.fleets.has(id)) throw notFound('fleet', id);
    return { ...setup, fleets: new Map(setup.fleets).set(id, schedulingOf(settings)) };
  }
  return assess(db, propose, now);
}

async function store(db: Database, id: string, settings: FleetSettings): Promise<void> {
  await db
    .updateTable('fleets')
    .set({
      policy: settings.policy,
      slice_ms: settings.sliceMs,
      rounds_per_wake: settings.roundsPerWake,
      sleep_ms: settings.sleepMs,
      report_interval_ms: settings.reportIntervalMs,
      awake_ma: settings.awakeMa,
      radio_ma: settings.radioMa,
      asleep_ma: settings.asleepMa,
      radio_ms_per_report: settings.radioMsPerReport,
      battery_mah: settings.batteryMah,
      volts: settings.volts,
    })
    .where('id', '=', id)
    .execute();
}

/** Gives what the settings were, and the tenants that were told. */
export async function changeSettings(
  db: Database,
  { id, settings, by }: { id: string; settings: FleetSettings; by: string },
  now: Date,
) {
  // Enrolling and moving a device wait for this lock, so none joins the fleet unseen.
  await db.selectFrom('fleets').select('id').where('id', '=', id).forNoKeyUpdate().execute();
  const before = await readSettings(db, id);
  if (isDeepStrictEqual(schedulingOf(before), schedulingOf(settings))) {
    await store(db, id, settings);
    return { before, notified: [] };
  }

  const members = await db.selectFrom('devices').select('id').where('fleet_id', '=', id).execute();
  const deviceIds = idsOf(await lockDevices(db, idsOf(members)));
  const impact = await assessSettings(db, id, settings, now);
  await store(db, id, settings);
  await requireFit(db, deviceIds, 'sleepMs');
  await raiseDesiredVersions(db, deviceIds);
  return { before, notified: await notifyTenants(db, impact, by, now) };
}
