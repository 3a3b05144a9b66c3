import { lazy, Suspense } from 'react';
import { useApi } from '../api/queries.ts';
import { useSession } from '../api/session.ts';
import { Loaded, Loading } from '../ui/states.tsx';

// Each role fetches only its own home.
const FleetHome = lazy(() => import('./fleet-home.tsx'));
const GettingStarted = lazy(() => import('./getting-started.tsx'));
const OperatorHome = lazy(() => import('./operator-home.tsx'));
const TenantHome = lazy(() => import('./tenant-home.tsx'));

function StaffHome() {
  const { role, may } = useSession();
  const maySetUp = may('tenants.write');
  const Home = role === 'operator' ? OperatorHome : FleetHome;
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
