// The requests that the dashboard's pages make as they open, with the pages' own parameters.

import { DAY_MS, HOUR_MS } from '@sublet/schemas/durations';
import { addMonths, monthOf, startOfMonth } from '@sublet/schemas/months';
import { LARGE_TENANT, WIDE_TASK } from './shape.ts';

/** What one round of requests looks at. */
export interface Subjects {
  device: string;
  tenant: string;
  invoice: string;
  largeInvoice: string;
  /** Of a page near the end of the devices, by id. */
  lateCursor: string;
  release: string;
  rollout: string;
  ban: string;
  standing: string;
}

type Paths = Record<string, string>;

const month = monthOf(new Date());
const lastMonth = addMonths(month, -1);

/** As the range picker gives them, in a zone whose days are not UTC's. */
function ranges() {
  const between = (fromMs: number, toMs: number) =>
    `from=${new Date(fromMs).toISOString()}&to=${new Date(toMs).toISOString()}&timeZone=Africa/Lagos`;
  const nextMs = (stepMs: number) => Math.ceil(Date.now() / stepMs) * stepMs;
  const startMs = (ofMonth: string) => startOfMonth(ofMonth).getTime() - HOUR_MS;
  const midnightMs = nextMs(DAY_MS) - HOUR_MS;
  return {
    '24h': between(nextMs(HOUR_MS) - DAY_MS, nextMs(HOUR_MS)),
    '7d': between(midnightMs - 7 * DAY_MS, midnightMs),
    '30d': between(midnightMs - 30 * DAY_MS, midnightMs),
    month: between(startMs(month), midnightMs),
    'last month': between(startMs(lastMonth), startMs(month)),
    '12m': `${between(startMs(addMonths(month, -11)), midnightMs)}&interval=month`,
  };
}

const usageColumn = (groupBy: string) =>
  `/usage?${ranges().month}&groupBy=${groupBy}&interval=year&limit=200`;

function homes(): Paths {
  return {
    session: '/session',
    overview: '/overview',
    'holds summary': '/holds/summary',
    'all tenants': '/tenants?limit=1000',
    'all fleets': '/fleets?limit=1000',
    tags: '/tags?limit=1000',
    tiers: '/tiers',
    'fleet activity': `/activity?${ranges()['30d']}`,
    'revenue this month': `/revenue?from=${month}&to=${month}`,
    'open drafts': `/drafts?month=${lastMonth}&limit=1`,
    receivables: '/receivables',
    disputes: '/disputes?state=open&limit=1000',
    'waiting programs': '/programs?status=waiting',
    'open requests': '/requests?state=open',
    'open alerts': '/alerts?state=open&limit=1000',
    'pending devices': '/devices?pending=true&limit=5',
    'any placement': '/placements?limit=1',
  };
}

function devices({ device, tenant, lateCursor }: Subjects): Paths {
  const day = ranges()['24h'];
  const flags = ['banned', 'held', 'refused', 'clockFlagged', 'archived'];
  return {
    devices: '/devices',
    'devices, late page': `/devices?cursor=${lateCursor}`,
    'devices by name': '/devices?sort=name',
    'devices by last seen': '/devices?sort=lastSeen&order=desc',
    'devices by enrolment': '/devices?sort=enrolled&order=desc',
    'devices, search for one': `/devices?search=${device.slice(-6)}`,
    'devices, search for many': '/devices?search=mast',
    'devices of fleet': '/devices?fleet=fleet-2',
    'devices with tag': '/devices?tag=region-3',
    'devices of tenant': `/devices?tenant=${tenant}`,
    'devices of wide task': `/devices?task=${WIDE_TASK.id}`,
    'devices online': '/devices?presence=online',
    'devices offline': '/devices?presence=offline',
    ...Object.fromEntries(flags.map((flag) => [`devices ${flag}`, `/devices?${flag}=true`])),
    device: `/devices/${device}`,
    ...Object.fromEntries(
      ['state', 'timeline', 'desired', 'energy', 'connection', 'update'].map((part) => [
        `device ${part}`,
        `/devices/${device}/${part}`,
      ]),
    ),
    'device placements': `/placements?device=${device}&limit=1000`,
    'device bans': `/bans?device=${device}`,
    'device usage 24h': `/usage?${day}&device=${device}&groupBy=tenant`,
    'device usage 12m': `/usage?${ranges()['12m']}&device=${device}&groupBy=tenant`,
    'device activity 24h': `/activity?${day}&device=${device}`,
    'device activity 12m': `/activity?${ranges()['12m']}&device=${device}`,
  };
}

function usage(): Paths {
  const paths: Paths = {};
  for (const groupBy of ['tenant', 'task', 'tier', 'fleet', 'device']) {
    for (const [name, range] of Object.entries(ranges())) {
      paths[`usage by ${groupBy}, ${name}`] = `/usage?${range}&groupBy=${groupBy}`;
    }
  }
  return paths;
}

function operations({ release, rollout, ban, standing, tenant, device }: Subjects): Paths {
  const fleetParts = ['settings', 'energy', 'capacity', 'connection', 'release'];
  return {
    ...Object.fromEntries(fleetParts.map((part) => [`fleet ${part}`, `/fleets/fleet-0/${part}`])),
    "fleets' usage": usageColumn('fleet'),
    'standing placements': '/standing-placements?fleet=fleet-0&limit=10',
    'standing gaps': `/standing-placements/${standing}/gaps?limit=10`,
    tasks: '/tasks',
    "tasks' usage": usageColumn('task'),
    tenants: '/tenants',
    "tenants' usage": usageColumn('tenant'),
    'tenant energy': `/tenants/${tenant}/energy`,
    holds: '/holds',
    bans: '/bans?inForce=true',
    'ban devices': `/bans/${ban}/devices?pending=true&limit=10`,
    'automatic bans': '/automatic-bans',
    crashes: '/crashes?hours=24',
    'past alerts': '/alerts?state=resolved',
    releases: '/releases?limit=10',
    release: `/releases/${release}`,
    'release keys': '/release-keys',
    'firmware versions': '/firmware-versions',
    rollouts: '/rollouts',
    rollout: `/rollouts/${rollout}`,
    'rollout devices': `/rollouts/${rollout}/devices`,
    'rollout history': `/rollouts/${rollout}/history`,
    audit: '/audit',
    'audit by actor': '/audit?actor=nobody',
    'audit by subject': `/audit?subjectId=${device}`,
    users: '/users',
    tokens: '/tokens',
    webhooks: '/webhooks?limit=1000',
  };
}

function books(): Paths {
  const halfYear = `/revenue?from=${addMonths(month, -5)}&to=${month}`;
  return {
    'revenue by tenant': `${halfYear}&groupBy=tenant`,
    'revenue by tier': `${halfYear}&groupBy=tier`,
    'revenue by fleet': `${halfYear}&groupBy=fleet`,
    'month end': `/drafts?month=${lastMonth}&limit=1000`,
    invoices: '/invoices',
    plans: '/plans',
    plan: '/plans/default',
    company: '/company',
  };
}

export function staffRequests(subjects: Subjects): Paths {
  return { ...homes(), ...devices(subjects), ...usage(), ...operations(subjects), ...books() };
}

/** Made with the tenant's own token. */
export function tenantRequests(tenant: string, { invoice, largeInvoice }: Subjects): Paths {
  const isLarge = tenant === LARGE_TENANT;
  const task = isLarge ? WIDE_TASK.id : `${tenant}-standard`;
  const issued = `/invoices/${isLarge ? largeInvoice : invoice}`;
  const own = `/tenants/${tenant}`;
  const line = `month=${month}&line=ticks:standard`;
  const paths = {
    home: own,
    tasks: `/tasks?tenant=${tenant}`,
    bans: `/bans?tenant=${tenant}&inForce=true`,
    costs: `${own}/costs?month=${month}`,
    billing: `${own}/billing`,
    'usage by task': `/usage?${ranges().month}&groupBy=task`,
    'usage by device': `/usage?${ranges()['30d']}&groupBy=device`,
    task: `/tasks/${task}`,
    'task placements': `/placements?task=${task}&limit=10`,
    'task programs': `/tasks/${task}/programs?limit=1`,
    'task offers': `/tasks/${task}/offers`,
    bill: `${own}/bill?month=${month}`,
    'bill line by task': `${own}/bill/breakdown?${line}`,
    'bill line by device': `${own}/bill/breakdown?${line}&task=${task}`,
    'what if': `${own}/what-if?tier=spot`,
    invoices: `/invoices?tenant=${tenant}`,
    invoice: issued,
    'invoice line by task': `${issued}/breakdown?line=ticks:standard`,
    'invoice line by device': `${issued}/breakdown?line=ticks:standard&task=${task}`,
  };
  const who = isLarge ? 'large tenant' : 'tenant';
  return Object.fromEntries(Object.entries(paths).map(([name, path]) => [`${who}: ${name}`, path]));
}
