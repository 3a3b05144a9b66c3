import {
  type Icon,
  IconAddressBook,
  IconArrowsExchange,
  IconBan,
  IconBell,
  IconBook2,
  IconBuilding,
  IconBuildingStore,
  IconCalendarCheck,
  IconChartBar,
  IconCoins,
  IconCpu,
  IconFileCode,
  IconFileInvoice,
  IconHistory,
  IconHome,
  IconInbox,
  IconKey,
  IconPackage,
  IconReceipt,
  IconRocket,
  IconScale,
  IconServer,
  IconShieldCheck,
  IconStack2,
  IconStairs,
  IconSubtask,
  IconTag,
  IconUserCircle,
  IconUsers,
  IconWebhook,
} from '@tabler/icons-react';
import { Link, type LinkProps, useLocation } from '@tanstack/react-router';
import { type ComponentType, useEffect, useRef } from 'react';
import { useApi } from '../api/queries.ts';
import { type Permission, useSession } from '../api/session.ts';
import { AlertCount } from '../features/alerts/open-alerts.tsx';
import { formatCount, sum } from '../lib/format.ts';
import { Status } from '../ui/status.tsx';
import classes from './shell.module.css';

interface Destination {
  label: string;
  to: LinkProps['to'];
  icon: Icon;
  needs: Permission;
  /** Not current on the pages below its path. */
  exact?: boolean;
  /** Leads to the signed-in tenant's own page, so staff do not get it. */
  own?: boolean;
  badge?: ComponentType;
}

function HoldCount() {
  const causes = useApi('/holds/summary', {}).data?.causes ?? [];
  const count = sum(causes.map(({ holds }) => holds));
  return count > 0n && <Status tone="warn">{formatCount(count)}</Status>;
}

const sections: { title?: string; destinations: Destination[] }[] = [
  {
    destinations: [
      { label: 'Overview', to: '/', icon: IconHome, needs: 'usage.read', exact: true },
      { label: 'Usage', to: '/usage', icon: IconChartBar, needs: 'usage.read' },
    ],
  },
  {
    title: 'Operations',
    destinations: [
      { label: 'Alerts', to: '/alerts', icon: IconBell, needs: 'fleet.read', badge: AlertCount },
      { label: 'Devices', to: '/devices', icon: IconCpu, needs: 'fleet.read' },
      { label: 'Fleets', to: '/fleets', icon: IconStack2, needs: 'fleet.read' },
      { label: 'Releases', to: '/releases', icon: IconPackage, needs: 'fleet.read' },
      { label: 'Rollouts', to: '/rollouts', icon: IconRocket, needs: 'fleet.read' },
      {
        label: 'Held reports',
        to: '/holds',
        icon: IconScale,
        needs: 'holds.read',
        badge: HoldCount,
      },
    ],
  },
  {
    title: 'Leasing',
    destinations: [
      // A tenant's list of tenants would hold only itself.
      { label: 'Tenants', to: '/tenants', icon: IconBuilding, needs: 'fleet.read' },
      { label: 'Tasks', to: '/tasks', icon: IconSubtask, needs: 'tasks.read' },
      // A tenant finds its programs on their tasks' pages.
      { label: 'Programs', to: '/programs', icon: IconFileCode, needs: 'fleet.read' },
      { label: 'Grants', to: '/grants', icon: IconShieldCheck, needs: 'fleet.read' },
      { label: 'Tiers', to: '/tiers', icon: IconStairs, needs: 'tasks.read' },
      { label: 'Requests', to: '/requests', icon: IconInbox, needs: 'tasks.read' },
      { label: 'Bans', to: '/bans', icon: IconBan, needs: 'tasks.read' },
    ],
  },
  {
    title: 'Billing',
    destinations: [
      { label: 'Bill', to: '/tenants/$id/bill', icon: IconReceipt, needs: 'bills.read', own: true },
      { label: 'Revenue', to: '/revenue', icon: IconCoins, needs: 'invoices.manage' },
      { label: 'Month end', to: '/month-end', icon: IconCalendarCheck, needs: 'invoices.manage' },
      { label: 'Invoices', to: '/invoices', icon: IconFileInvoice, needs: 'invoices.read' },
      {
        label: 'What if',
        to: '/tenants/$id/what-if',
        icon: IconArrowsExchange,
        needs: 'bills.read',
        own: true,
      },
      { label: 'Plans', to: '/plans', icon: IconTag, needs: 'prices.read' },
    ],
  },
  {
    title: 'Settings',
    destinations: [
      {
        label: 'Account',
        to: '/settings',
        icon: IconUserCircle,
        needs: 'account.own',
        exact: true,
      },
      {
        label: 'Company',
        to: '/settings/company',
        icon: IconBuildingStore,
        needs: 'invoices.manage',
      },
      {
        label: 'Billing details',
        to: '/tenants/$id/billing-details',
        icon: IconAddressBook,
        needs: 'billing.own',
        own: true,
      },
      { label: 'Users', to: '/settings/users', icon: IconUsers, needs: 'users.manage' },
      { label: 'API tokens', to: '/settings/tokens', icon: IconKey, needs: 'account.own' },
      { label: 'Webhooks', to: '/settings/webhooks', icon: IconWebhook, needs: 'webhooks.manage' },
      { label: 'Audit log', to: '/settings/audit', icon: IconHistory, needs: 'audit.read' },
      { label: 'System', to: '/settings/system', icon: IconServer, needs: 'system.manage' },
      { label: 'API reference', to: '/reference', icon: IconBook2, needs: 'account.own' },
    ],
  },
];

/** `Link` cannot type the parameters of a path that is a variable, so the id is filled in here. */
function withTenant(to: LinkProps['to'], tenantId = ''): LinkProps['to'] {
  return to?.replace('$id', tenantId) as LinkProps['to'];
}

/** Not `scrollIntoView`, which in Chromium also moves where the Tab key starts. */
function revealCurrentLink(nav: HTMLElement): void {
  const link = nav.querySelector('[aria-current="page"]')?.getBoundingClientRect();
  const frame = nav.getBoundingClientRect();
  if (!link || (link.top >= frame.top && link.bottom <= frame.bottom)) return;
  nav.scrollTop += link.top - frame.top - frame.height / 2;
}

export function Navigation({ onNavigate }: { onNavigate: () => void }) {
  const { may, tenant } = useSession();
  const nav = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  useEffect(() => {
    if (nav.current) revealCurrentLink(nav.current);
  }, [pathname]);

  const allowed = sections
    .map(({ title, destinations }) => ({
      title,
      destinations: destinations.filter(({ needs, own }) => may(needs) && (!own || tenant)),
    }))
    .filter(({ destinations }) => destinations.length > 0);

  return (
    <nav ref={nav} aria-label="Main" className={classes.links}>
      {allowed.map(({ title, destinations }) => (
        <div key={title ?? ''}>
          {title && <div className={classes.section}>{title}</div>}
          {destinations.map(({ label, to, icon: Glyph, exact, badge: Badge }) => (
            <Link
              key={label}
              to={withTenant(to, tenant?.id)}
              className={classes.link}
              activeOptions={{ exact, includeSearch: false }}
              onClick={onNavigate}
            >
              <Glyph size={17} stroke={1.7} aria-hidden />
              <span>{label}</span>
              {Badge && <Badge />}
            </Link>
          ))}
        </div>
      ))}
    </nav>
  );
}
