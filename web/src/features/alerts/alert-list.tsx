import { IconCircleCheck } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { PanelRow } from '../../ui/panel.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { AlertRow } from './alert-row.tsx';
import { useOpenAlerts } from './open-alerts.tsx';

type Alert = Schemas['Alert'];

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
            All open alerts
          </ButtonLink>
        </PanelRow>
      )}
    </>
  );
}

/** The body of a flush panel of every open alert. */
export function OpenAlertList({ most }: { most?: number }) {
  return (
    <Loaded source={useOpenAlerts()} lines={2}>
      {(alerts) =>
        alerts.length > 0 ? (
          <AlertRows alerts={alerts} most={most} />
        ) : (
          <Empty icon={IconCircleCheck} title="No open alerts" />
        )
      }
    </Loaded>
  );
}
