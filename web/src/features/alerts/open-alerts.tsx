import type { Schemas } from '../../api/client.ts';
import { useWholeList } from '../../api/queries.ts';
import { formatCount } from '../../lib/format.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { PanelRow } from '../../ui/panel.tsx';
import { Status } from '../../ui/status.tsx';
import { AlertRow } from './alert-row.tsx';

type Alert = Schemas['Alert'];

function isUnattended({ acknowledgedAt, silencedUntil, clearSince }: Alert): boolean {
  return acknowledgedAt === null && silencedUntil === null && clearSince === null;
}

export function useOpenAlerts() {
  return useWholeList('/alerts', { query: { state: 'open' } });
}

/** Critical alerts first. Attending to one leaves it in place, so no row moves under a click. */
export function AlertRows({ alerts, most = Infinity }: { alerts: Alert[]; most?: number }) {
  const ordered = [
    ...alerts.filter(({ severity }) => severity === 'critical'),
    ...alerts.filter(({ severity }) => severity !== 'critical'),
  ];
  return (
    <>
      {ordered.slice(0, most).map((alert) => (
        <AlertRow key={alert.id} alert={alert} />
      ))}
      {alerts.length > most && (
        <PanelRow>
          <ButtonLink size="xs" to="/alerts">
            All {formatCount(alerts.length)} open alerts
          </ButtonLink>
        </PanelRow>
      )}
    </>
  );
}

export function AlertCount() {
  const count = useOpenAlerts().data?.filter(isUnattended).length ?? 0;
  return count > 0 && <Status tone="bad">{formatCount(count)}</Status>;
}
