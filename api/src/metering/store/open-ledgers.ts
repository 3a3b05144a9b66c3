import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import type { DeviceFacts, Epoch, Placement } from '../rules/epoch.ts';
import { type DeviceState, Ledger } from '../rules/ledger.ts';
import { Columns } from './columns.ts';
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
  isMismatched: boolean;
  stateJson: string | null;
}

async function lockStates(db: Database, ids: string[]): Promise<LockedDevice[]> {
  const { rows } = await sql<LockedDevice>`
    SELECT id, fleet_id AS "fleetId", desired_version AS "desiredVersion",
      state::text AS "stateJson", is_mismatched AS "isMismatched",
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

interface StoredEpoch {
  deviceId: string;
  epoch: string;
  stateJson: string;
}

async function readEpochs(db: Database, wanted: EpochsByDevice): Promise<StoredEpoch[]> {
  const pairs = new Columns({ device_id: 'text', epoch: 'text' });
  for (const [deviceId, epochs] of wanted) {
    for (const epoch of epochs) pairs.add(deviceId, epoch);
  }
  if (pairs.rowCount === 0) return [];
  const { rows } = await sql<StoredEpoch>`
    SELECT device_id AS "deviceId", epoch, state::text AS "stateJson"
    FROM ${pairs.take()} JOIN epochs USING (device_id, epoch)`.execute(db);
  return rows;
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

/** Locked devices. What is stored of each stays text until its ledger is opened. */
export class Accounts {
  private readonly epochs = new Map<string, StoredEpoch[]>();
  private readonly devices: ReadonlyMap<string, LockedDevice>;
  private readonly placements: ReadonlyMap<string, Placement[]>;
  private readonly tiersByTask: DeviceFacts['tiersByTask'];

  private constructor(
    devices: ReadonlyMap<string, LockedDevice>,
    placements: ReadonlyMap<string, Placement[]>,
    tiersByTask: DeviceFacts['tiersByTask'],
  ) {
    this.devices = devices;
    this.placements = placements;
    this.tiersByTask = tiersByTask;
  }

  /** Locks the devices until `db`'s transaction ends. */
  static async lock(db: Database, wanted: EpochsByDevice, placementCache: PlacementCache) {
    const devices = await lockDevices(db, [...wanted.keys()]);
    // Read only now: whoever held the locks may have changed them.
    const placements = await placementCache.read(db, devices);
    const tiersByTask = await readTiersGiven(db, placements.values());
    const byId = new Map(devices.map((device) => [device.id, device]));
    const accounts = new Accounts(byId, placements, tiersByTask);
    await accounts.loadEpochs(db, wanted);
    return accounts;
  }

  async loadEpochs(db: Database, wanted: EpochsByDevice): Promise<void> {
    for (const stored of await readEpochs(db, wanted)) {
      const known = this.epochs.get(stored.deviceId);
      if (known) known.push(stored);
      else this.epochs.set(stored.deviceId, [stored]);
    }
  }

  /** A device that is not enrolled has no ledger. */
  open(deviceId: string): OpenLedger | undefined {
    const device = this.devices.get(deviceId);
    if (!device) return undefined;

    const { fleetId, enrolledAtMs, isMismatched, stateJson } = device;
    const placements = this.placements.get(deviceId) ?? [];
    const facts = { enrolledAtMs, isMismatched, placements, tiersByTask: this.tiersByTask };
    const state = stateJson === null ? null : (JSON.parse(stateJson) as DeviceState);
    const epochs = new Map<string, Epoch>();
    for (const stored of this.epochs.get(deviceId) ?? []) {
      epochs.set(stored.epoch, JSON.parse(stored.stateJson) as Epoch);
    }
    return { deviceId, fleetId, ledger: new Ledger(facts, state, epochs) };
  }
}

/** Locks the devices until `db`'s transaction ends, and opens all their ledgers. */
export async function openLedgers(
  db: Database,
  wanted: EpochsByDevice,
): Promise<Map<string, OpenLedger>> {
  const accounts = await Accounts.lock(db, wanted, new PlacementCache());
  const open = [...wanted.keys()].flatMap((deviceId) => accounts.open(deviceId) ?? []);
  return new Map(open.map((one) => [one.deviceId, one]));
}
