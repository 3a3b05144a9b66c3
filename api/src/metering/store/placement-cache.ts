import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';
import type { Placement } from '../rules/epoch.ts';

const MAX_DEVICES = 250_000;

interface VersionedDevice {
  id: string;
  desiredVersion: number;
}

/** Placements by device, good for as long as the device's desired version stays the same. */
export class PlacementCache {
  private readonly known = new Map<string, { version: number; placements: Placement[] }>();

  async read(db: Database, devices: readonly VersionedDevice[]): Promise<Map<string, Placement[]>> {
    if (this.known.size > MAX_DEVICES) this.known.clear();

    const byDevice = new Map<string, Placement[]>();
    const stale: VersionedDevice[] = [];
    for (const device of devices) {
      const cached = this.known.get(device.id);
      const isCurrent = cached?.version === device.desiredVersion;
      byDevice.set(device.id, isCurrent ? cached.placements : []);
      if (!isCurrent) stale.push(device);
    }
    if (stale.length === 0) return byDevice;

    const staleIds = stale.map(({ id }) => id);
    const rows = await db
      .selectFrom('placements')
      .select(['device_id', 'task_id', 'since', 'until', 'removed_in_version'])
      .where(isAnyOf('device_id', staleIds))
      .orderBy('since')
      .execute();
    for (const row of rows) {
      byDevice.get(row.device_id)?.push({
        task: row.task_id,
        fromMs: row.since.getTime(),
        toMs: row.until?.getTime() ?? Infinity,
        removedInVersion: row.removed_in_version,
      });
    }
    for (const { id, desiredVersion } of stale) {
      this.known.set(id, { version: desiredVersion, placements: byDevice.get(id) ?? [] });
    }
    return byDevice;
  }
}
