import type { Schemas } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';

export type TenantRequest = Schemas['TenantRequest'];

/** What is asked for, to follow the task's name. */
export function wishOf({ kind, targetName, devices }: TenantRequest): string {
  if (kind === 'tier') return `in the ${targetName} tier`;
  return `on ${devices === null ? 'all' : `up to ${plural(devices, 'device')}`} of ${targetName}`;
}
