import type { Schemas } from '../api/client.ts';
import { AlertRows } from '../features/alerts/alert-list.tsx';
import { useOpenAlerts } from '../features/alerts/open-alerts.tsx';
import { FleetOverview } from '../features/overview/fleet-overview.tsx';
import { OpenRolloutsPanel } from '../features/rollouts/open-rollouts-panel.tsx';

const MOST_ALERTS = 3;

export default function FleetHome({ overview }: { overview: Schemas['Overview'] }) {
  // The overview has a row of its own for held usage.
  const alerts = (useOpenAlerts().data ?? []).filter(({ kind }) => kind !== 'held_usage');
  const rows = alerts.length > 0 && <AlertRows alerts={alerts} most={MOST_ALERTS} />;
  return <FleetOverview overview={overview} alerts={rows} rollouts={<OpenRolloutsPanel />} />;
}
