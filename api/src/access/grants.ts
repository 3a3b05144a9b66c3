import type { Role } from '@sublet/schemas/permissions';

/** What a user or a token may do: a role, and for the tenant role, which tenant. */
export interface Grant {
  role: Role;
  tenantId: string | null;
}

// The tenant role is not below operator or viewer: it reaches a tenant's private things.
const rolesWithin: Record<Role, Role[]> = {
  manufacturer: ['manufacturer', 'operator', 'viewer', 'tenant'],
  operator: ['operator', 'viewer'],
  viewer: ['viewer'],
  tenant: ['tenant'],
};

export function covers(holder: Grant, other: Grant): boolean {
  if (holder.role === 'tenant' && holder.tenantId !== other.tenantId) return false;
  return rolesWithin[holder.role].includes(other.role);
}

/** The grant that keeps within both, or `undefined` when neither covers the other. */
export function weakerOf(first: Grant, second: Grant): Grant | undefined {
  if (covers(first, second)) return second;
  return covers(second, first) ? first : undefined;
}

export function rolesCoveredBy({ role }: Grant): Role[] {
  return rolesWithin[role];
}
