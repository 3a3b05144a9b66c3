import type { Schemas } from '../../api/client.ts';
import { plural, sentenceCase } from '../../lib/format.ts';

type Ban = Schemas['Ban'];

export const banCauses: Record<Ban['cause'], string> = { operator: 'Operator', budget: 'Budget' };

/** Any other cause that a device reports is a ban of its own making. */
export function isServersCause(cause: string): boolean {
  return Object.hasOwn(banCauses, cause);
}

/** For any cause that a device reports. */
export function describeBanCause(cause: string): string {
  return cause === 'call_flood' ? 'Flood of trusted calls' : sentenceCase(cause);
}

export function subjectOf({ task, tenantName }: Ban): string {
  return task ?? `every task of ${tenantName}`;
}

export function reachOf({ scope, device, devices }: Ban): string {
  if (scope === 'everywhere') return 'everywhere';
  return `on ${device ?? plural(devices, 'device')}`;
}
