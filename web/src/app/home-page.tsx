import { lazy, Suspense } from 'react';
import { useApi } from '../api/queries.ts';
import { useSession } from '../api/session.ts';
import { FleetOverview } from '../features/overview/fleet-overview.tsx';
import { Loaded, Loading } from '../ui/states.tsx';

const GettingStarted = lazy(() => import('./getting-started.tsx'));
const TenantHome = lazy(() => import('./tenant-home.tsx'));

function StaffHome() {
  const maySetUp = useSession().may('tenants.write');
  const source = useApi('/overview', {});
  return (
    <Loaded source={source} lines={8}>
      {(overview) =>
        maySetUp && overview.lastMessageAt === null ? (
          <GettingStarted />
        ) : (
          <FleetOverview overview={overview} />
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
