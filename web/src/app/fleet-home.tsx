import type { Schemas } from '../api/client.ts';
import { AlertRows } from '../features/alerts/alert-list.tsx';
import { useOpenAlerts } from '../features/alerts/open-alerts.tsx';
import { FleetOverview } from '../features/overview/fleet-overview.tsx';
import { OpenRolloutsPanel } from '../features/rollouts/open-rollouts-panel.tsx';
import { Loaded } from '../ui/states.tsx';

const MOST_ALERTS = 3;

export default function FleetHome({ overview }: { overview: Schemas['Overview'] }) {
  const source = useOpenAlerts();
  // The overview has a row of its own for held usage.
  const alerts = (source.data ?? []).filter(({ kind }) => kind !== 'held_usage');
  // Until the alerts are known, the overview must not say that nothing needs attention.
  const rows = (!source.data || alerts.length > 0) && (
    <Loaded source={source} lines={1}>
      {() => <AlertRows alerts={alerts} most={MOST_ALERTS} />}
    </Loaded>
  );
  return <FleetOverview overview={overview} alerts={rows} rollouts={<OpenRolloutsPanel />} />;
}
