import type { Schemas } from '../../api/client.ts';
import { formatCount, plural } from '../../lib/format.ts';

export type Program = Schemas['Program'];

export function nameOf({ label, id }: Program): string {
  return label ?? id;
}

export function runningOn({ runningCount, deviceCount }: Program): string {
  return `${formatCount(runningCount)} of ${plural(deviceCount, 'device')}`;
}

export function isApproved({ state }: Program): boolean {
  return ['approved', 'released', 'running', 'superseded'].includes(state);
}
