import {
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent,
  Navigate,
  type RouteComponent,
} from '@tanstack/react-router';
import type { FunctionComponent } from 'react';
import { type Permission, useSession } from '../api/session.ts';
import { parseSearch, stringifySearch, type UrlState } from '../lib/url-state.ts';
import { NotAllowed, NotFound } from '../ui/dead-ends.tsx';
import { Failed, Loading } from '../ui/states.tsx';
import { SignedIn } from './signed-in.tsx';

type LoadPage = () => Promise<{ default: FunctionComponent }>;

const root = createRootRoute({ validateSearch: (search): UrlState => search as UrlState });
const shell = createRoute({ getParentRoute: () => root, id: 'shell', component: SignedIn });

function publicPage<Path extends string>(path: Path, load: LoadPage) {
  const component: RouteComponent = lazyRouteComponent(load);
  return createRoute({ getParentRoute: () => root, path, component });
}

function shellRoute<Path extends string>(path: Path, component: RouteComponent) {
  // One object's dialogs and figures must not carry over to the next.
  return createRoute({
    getParentRoute: () => shell,
    path,
    component,
    remountDeps: ({ params }) => params,
  });
}

function page<Path extends string>(path: Path, permission: Permission, load: LoadPage) {
  const Content = lazyRouteComponent(load);
  function Guarded() {
    return useSession().may(permission) ? <Content /> : <NotAllowed />;
  }
  return shellRoute(path, Object.assign(Guarded, { preload: Content.preload }));
}

const routeTree = root.addChildren([
  publicPage('/invitation', () => import('../features/access/invitation-page.tsx')),
  publicPage('/reference', () => import('../features/reference/reference-page.tsx')),
  shell.addChildren([
    page('/', 'usage.read', () => import('./home-page.tsx')),
    page('/devices', 'fleet.read', () => import('../features/devices/devices-page.tsx')),
    page('/devices/$id', 'fleet.read', () => import('./device-page.tsx')),
    page('/fleets', 'fleet.read', () => import('../features/fleets/fleets-page.tsx')),
    page('/fleets/$id', 'fleet.read', () => import('./fleet-page.tsx')),
    page('/rollouts', 'fleet.read', () => import('../features/rollouts/rollouts-page.tsx')),
    page('/rollouts/$id', 'fleet.read', () => import('../features/rollouts/rollout-page.tsx')),
    page('/releases', 'fleet.read', () => import('./releases-page.tsx')),
    page('/releases/$id', 'fleet.read', () => import('./release-page.tsx')),
    page('/tiers', 'tasks.read', () => import('../features/tiers/tiers-page.tsx')),
    page('/usage', 'usage.read', () => import('../features/usage/usage-page.tsx')),
    page('/bans', 'tasks.read', () => import('../features/bans/bans-page.tsx')),
    page('/alerts', 'fleet.read', () => import('../features/alerts/alerts-page.tsx')),
    page('/holds', 'holds.read', () => import('../features/holds/holds-page.tsx')),
    page('/tenants', 'tenants.read', () => import('../features/tenants/tenants-page.tsx')),
    page('/tenants/$id', 'tenants.read', () => import('./tenant-page.tsx')),
    page('/tenants/$id/bill', 'bills.read', () => import('../features/bills/bill-page.tsx')),
    page('/tenants/$id/what-if', 'bills.read', () => import('../features/bills/what-if-page.tsx')),
    page(
      '/tenants/$id/billing-details',
      'billing.own',
      () => import('../features/billing-details/billing-details-page.tsx'),
    ),
    page('/invoices', 'invoices.read', () => import('../features/invoices/invoices-page.tsx')),
    page('/invoices/$id', 'invoices.read', () => import('../features/invoices/invoice-page.tsx')),
    page('/tasks', 'tasks.read', () => import('../features/tasks/tasks-page.tsx')),
    page('/tasks/$id', 'tasks.read', () => import('./task-page.tsx')),
    page('/programs', 'tasks.read', () => import('../features/programs/programs-page.tsx')),
    page('/grants', 'fleet.read', () => import('../features/grants/grants-page.tsx')),
    page('/requests', 'tasks.read', () => import('../features/requests/requests-page.tsx')),
    page('/plans', 'prices.read', () => import('../features/plans/plans-page.tsx')),
    page('/plans/editor/new', 'prices.write', () => import('../features/plans/new-plan-page.tsx')),
    page('/plans/$id', 'prices.read', () => import('../features/plans/plan-page.tsx')),
    page('/plans/$id/edit', 'prices.write', () => import('../features/plans/edit-plan-page.tsx')),
    page('/month-end', 'invoices.manage', () => import('../features/month-end/month-end-page.tsx')),
    page('/revenue', 'invoices.manage', () => import('../features/revenue/revenue-page.tsx')),
    page(
      '/settings/company',
      'invoices.manage',
      () => import('../features/company/company-page.tsx'),
    ),
    page('/settings', 'account.own', () => import('../features/settings/account-page.tsx')),
    page('/settings/tokens', 'account.own', () => import('../features/settings/tokens-page.tsx')),
    page('/settings/users', 'users.manage', () => import('../features/settings/users-page.tsx')),
    page(
      '/settings/webhooks',
      'webhooks.manage',
      () => import('../features/webhooks/webhooks-page.tsx'),
    ),
    page('/settings/system', 'system.manage', () => import('../features/system/system-page.tsx')),
    page('/settings/audit', 'audit.read', () => import('../features/settings/audit-page.tsx')),
    // The shell asks for a sign-in at any address, so this one has only to lead home.
    shellRoute('/sign-in', () => <Navigate to="/" replace />),
    shellRoute('$', () => <NotFound />),
  ]),
]);

export const router = createRouter({
  routeTree,
  parseSearch,
  stringifySearch,
  defaultPreload: 'intent',
  scrollRestoration: true,
  defaultPendingComponent: () => <Loading />,
  // Most often a page's script has gone, because the server was upgraded under an open tab.
  defaultErrorComponent: ({ error }) => (
    <Failed
      error={error instanceof Error ? error : new Error(String(error))}
      retry={() => location.reload()}
    />
  ),
});

declare module '@tanstack/react-router' {
  interface Register {
    router: typeof router;
  }
}
