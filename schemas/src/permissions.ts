import { z } from 'zod';

export const role = z.enum(['manufacturer', 'operator', 'viewer', 'tenant']).meta({ id: 'Role' });
export type Role = z.infer<typeof role>;

const EVERYONE = role.options;
const STAFF = ['manufacturer', 'operator', 'viewer'] as const;
const OPERATORS = ['manufacturer', 'operator'] as const;
const MANUFACTURER = ['manufacturer'] as const;
const BOTH_PARTIES = ['manufacturer', 'tenant'] as const;

/** Who may do what. Where a tenant is listed, the query narrows it to its own objects. */
export const rolesByPermission = {
  'account.own': EVERYONE,
  'users.manage': MANUFACTURER,
  'webhooks.manage': MANUFACTURER,
  'system.manage': MANUFACTURER,
  'metrics.read': STAFF,
  'audit.read': MANUFACTURER,
  'fleet.read': STAFF,
  'fleet.write': OPERATORS,
  'tenants.read': EVERYONE,
  'tenants.write': MANUFACTURER,
  'tasks.read': EVERYONE,
  'tasks.write': OPERATORS,
  'programs.upload': [...OPERATORS, 'tenant'],
  'grants.consent': ['tenant'],
  'secrets.write': BOTH_PARTIES,
  'messages.own': ['tenant'],
  'releases.trust': MANUFACTURER,
  'requests.make': BOTH_PARTIES,
  'usage.read': EVERYONE,
  'holds.read': STAFF,
  'holds.review': OPERATORS,
  'prices.read': EVERYONE,
  'prices.write': MANUFACTURER,
  'bills.read': EVERYONE,
  'invoices.read': BOTH_PARTIES,
  'invoices.manage': MANUFACTURER,
  'billing.own': BOTH_PARTIES,
} as const satisfies Record<string, readonly Role[]>;

export type Permission = keyof typeof rolesByPermission;

export function roleMay(holder: Role, permission: Permission): boolean {
  const allowed: readonly Role[] = rolesByPermission[permission];
  return allowed.includes(holder);
}
