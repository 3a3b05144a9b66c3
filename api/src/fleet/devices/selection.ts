import {
  type DeviceFilter,
  type DeviceSelection,
  MAX_SELECTED_DEVICES,
} from '@sublet/schemas/http/devices';
import type { Change } from '../../platform/audit.ts';
import type { Database } from '../../platform/database.ts';
import { invalidField } from '../../platform/http/problem.ts';
import { devicesWithPresence, matches } from './filter.ts';
import { idsOf, lockDevices, type LockedDevice } from './locks.ts';

const MAX_AUDITED_IDS = 100;

export async function idsMatching(
  db: Database,
  filter: DeviceFilter,
  most: number,
): Promise<string[]> {
  const rows = await devicesWithPresence(db)
    .select('id')
    .where(matches(filter))
    .limit(most + 1)
    .execute();
  if (rows.length > most) {
    throw invalidField('devices.filter', `matches over ${most} devices; narrow it`);
  }
  return idsOf(rows);
}

export function requireAllFound(ids: string[], found: { id: string }[]): void {
  const known = new Set(idsOf(found));
  const unknown = ids.find((id) => !known.has(id));
  if (unknown !== undefined) throw invalidField('devices.ids', `there is no device "${unknown}"`);
}

export async function lockSelection(
  db: Database,
  selection: DeviceSelection,
): Promise<LockedDevice[]> {
  const ids = selection.filter
    ? await idsMatching(db, selection.filter, MAX_SELECTED_DEVICES)
    : (selection.ids ?? []);
  const devices = await lockDevices(db, ids);

  requireAllFound(ids, devices);
  return devices;
}

/** One audit entry for a change to any number of devices. */
export function changeToDevices(ids: string[], details: Record<string, unknown>): Change {
  if (ids.length === 1) return { subject: { type: 'device', id: ids[0] }, details };
  return {
    subject: { type: 'devices' },
    details: { ...details, count: ids.length, devices: ids.slice(0, MAX_AUDITED_IDS) },
  };
}
