import type { Schemas } from '../../api/client.ts';
import { useWholeList } from '../../api/queries.ts';
import { formatCount } from '../../lib/format.ts';
import { Status } from '../../ui/status.tsx';

type Alert = Schemas['Alert'];

function isUnattended({ acknowledgedAt, silencedUntil, clearSince }: Alert): boolean {
  return acknowledgedAt === null && silencedUntil === null && clearSince === null;
}

export function useOpenAlerts() {
  return useWholeList('/alerts', { query: { state: 'open' } });
}

/** In the navigation, so whatever this file imports is loaded with every page. */
export function AlertCount() {
  const count = useOpenAlerts().data?.filter(isUnattended).length ?? 0;
  return count > 0 && <Status tone="bad">{formatCount(count)}</Status>;
}
