import type { DeviceServices, Partition } from '@sublet/schemas/http/device-services';
import type { ReportedFamily, ReportedServices } from '@sublet/schemas/mqtt/diagnosis';
import { MAX_CHILD_DEPTH } from '@sublet/schemas/partitions';
import type { Database } from '../../platform/database.ts';

function descendantsOf(family: ReportedFamily, parent: number | null, depth: number): Partition[] {
  // This also ends a loop in what a faulty device sent.
  if (depth > MAX_CHILD_DEPTH) return [];
  const { task, rights, children } = family;
  return (children ?? [])
    .filter((child) => (child.parent ?? null) === parent)
    .flatMap(({ id, name, memoryBytes, rightBits, cpuUs }) => {
      const held = (rights ?? []).filter((_, place) => (rightBits >>> place) & 1);
      const child = { task, name, depth, memoryBytes, rights: held, cpuUs };
      return [child, ...descendantsOf(family, id, depth + 1)];
    });
}

function partitionsOf(family: ReportedFamily): Partition[] {
  const { task, memoryBytes, rights = null } = family;
  const own = { task, name: null, depth: 0, memoryBytes, rights, cpuUs: null };
  return [own, ...descendantsOf(family, null, 1)];
}

function present(reported: ReportedServices): DeviceServices | null {
  if (!reported.services) return null;
  return {
    names: reported.services,
    sensors: (reported.sensors ?? []).map((sensor) => ({
      ...sensor,
      failing: sensor.failing ?? false,
    })),
    calls: reported.calls ?? [],
    files: reported.files ?? [],
    mailboxes: reported.mailboxes ?? [],
    taskMemoryBytes: reported.partitions?.taskMemoryBytes ?? null,
    partitions: reported.partitions?.tasks.flatMap(partitionsOf) ?? [],
  };
}

/** Null for a device whose firmware says nothing of services. */
export async function readServices(db: Database, deviceId: string): Promise<DeviceServices | null> {
  const row = await db
    .selectFrom('device_inventories')
    .select('services')
    .where('device_id', '=', deviceId)
    .executeTakeFirst();
  return row ? present(row.services) : null;
}
