import { lazy, Suspense } from 'react';
import type { Schemas } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { useSession } from '../api/session.ts';
import { AlertRows, useOpenAlerts } from '../features/alerts/open-alerts.tsx';
import { FleetOverview } from '../features/overview/fleet-overview.tsx';
import { OpenRolloutsPanel } from '../features/rollouts/open-rollouts-panel.tsx';
import { Loaded, Loading } from '../ui/states.tsx';

const GettingStarted = lazy(() => import('./getting-started.tsx'));
const OperatorHome = lazy(() => import('./operator-home.tsx'));
const TenantHome = lazy(() => import('./tenant-home.tsx'));

const MOST_ALERTS = 3;

function OverviewWithAlerts({ overview }: { overview: Schemas['Overview'] }) {
  // The overview has a row of its own for held usage.
  const alerts = (useOpenAlerts().data ?? []).filter(({ kind }) => kind !== 'held_usage');
  const rows = alerts.length > 0 && <AlertRows alerts={alerts} most={MOST_ALERTS} />;
  return <FleetOverview overview={overview} alerts={rows} rollouts={<OpenRolloutsPanel />} />;
}

function StaffHome() {
  const { role, may } = useSession();
  const maySetUp = may('tenants.write');
  const Home = role === 'operator' ? OperatorHome : OverviewWithAlerts;
  const source = useApi('/overview', {});
  return (
    <Loaded source={source} lines={8}>
      {(overview) =>
        maySetUp && overview.lastMessageAt === null ? (
          <GettingStarted />
        ) : (
          <Home overview={overview} />
        )
      }
    </Loaded>
  );
}

export default function HomePage() {
  const { tenant } = useSession();
  return (
    <Suspense fallback={<Loading lines={8} />}>
      {tenant ? <TenantHome id={tenant.id} /> : <StaffHome />}
    </Suspense>
  );
}
