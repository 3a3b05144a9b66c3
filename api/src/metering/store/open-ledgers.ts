import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import type { Epoch, Placement } from '../rules/epoch.ts';
import { type DeviceState, Ledger } from '../rules/ledger.ts';
import { PlacementCache } from './placement-cache.ts';

export interface OpenLedger {
  deviceId: string;
  fleetId: string;
  ledger: Ledger;
}

/** The devices to open, each with the epochs that will be touched. */
export type EpochsByDevice = ReadonlyMap<string, ReadonlySet<string>>;

interface LockedDevice {
  id: string;
  fleetId: string;
  desiredVersion: number;
  enrolledAtMs: number;
  state: DeviceState | null;
}

async function lockStates(db: Database, ids: string[]): Promise<LockedDevice[]> {
  const { rows } = await sql<LockedDevice>`
    SELECT id, fleet_id AS "fleetId", desired_version AS "desiredVersion", state,
      round(date_part('epoch', enrolled_at) * 1000) AS "enrolledAtMs"
    FROM device_states JOIN devices ON id = device_id
    WHERE device_id = ANY(${ids}) AND id = ANY(${ids})
    ORDER BY device_id
    FOR NO KEY UPDATE OF device_states`.execute(db);
  return rows;
}

async function lockDevices(db: Database, ids: string[]): Promise<LockedDevice[]> {
  const locked = await lockStates(db, ids);
  if (locked.length === ids.length) return locked;

  const lockedIds = new Set(locked.map(({ id }) => id));
  const firstHeard = ids.filter((id) => !lockedIds.has(id));
  await sql`
    INSERT INTO device_states (device_id)
    SELECT id FROM devices WHERE id = ANY(${firstHeard}) ORDER BY id
    ON CONFLICT DO NOTHING`.execute(db);
  return [...locked, ...(await lockStates(db, firstHeard))];
}

async function readEpochs(db: Database, wanted: EpochsByDevice) {
  const pairs = [...wanted].flatMap(([device, epochs]) =>
    [...epochs].map((epoch) => ({ device, epoch })),
  );
  const { rows } = await sql<{ device_id: string; epoch: string; state: Epoch }>`
    SELECT device_id, epoch, state
    FROM unnest(
      ${pairs.map(({ device }) => device)}::text[], ${pairs.map(({ epoch }) => epoch)}::text[]
    ) AS wanted (device_id, epoch)
    JOIN epochs USING (device_id, epoch)`.execute(db);

  const byDevice = new Map<string, Map<string, Epoch>>();
  for (const { device_id, epoch, state } of rows) {
    const epochs = byDevice.get(device_id) ?? new Map<string, Epoch>();
    byDevice.set(device_id, epochs.set(epoch, state));
  }
  return byDevice;
}

async function readTiersGiven(db: Database, placements: Iterable<Placement[]>) {
  const tasks = new Set<string>();
  for (const ofDevice of placements) {
    for (const { task } of ofDevice) tasks.add(task);
  }
  const { rows } = await sql<{ task_id: string; tiers: string[] }>`
    SELECT task_id, array_agg(DISTINCT tier_id) AS tiers
    FROM (
      SELECT task_id, tier_id FROM task_revisions
      UNION ALL
      SELECT tasks.id, 'spot' FROM tasks JOIN budget_actions USING (tenant_id) WHERE action = 'spot'
    ) AS given
    WHERE task_id = ANY(${[...tasks]}) GROUP BY task_id`.execute(db);
  return new Map(rows.map(({ task_id, tiers }) => [task_id, new Set(tiers)]));
}

/** Locks the devices until `db`'s transaction ends. A device that is not enrolled gets no ledger. */
export async function openLedgers(
  db: Database,
  wanted: EpochsByDevice,
  placementCache = new PlacementCache(),
): Promise<Map<string, OpenLedger>> {
  const devices = await lockDevices(db, [...wanted.keys()]);
  // Read only now: whoever held the locks may have changed them.
  const epochs = await readEpochs(db, wanted);
  const placements = await placementCache.read(db, devices);
  const tiersByTask = await readTiersGiven(db, placements.values());

  const ledgers = new Map<string, OpenLedger>();
  for (const { id, fleetId, enrolledAtMs, state } of devices) {
    const facts = { enrolledAtMs, placements: placements.get(id) ?? [], tiersByTask };
    const ledger = new Ledger(facts, state, epochs.get(id) ?? new Map<string, Epoch>());
    ledgers.set(id, { deviceId: id, fleetId, ledger });
  }
  return ledgers;
}
