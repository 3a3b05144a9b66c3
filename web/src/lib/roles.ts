import type { Schemas } from '../api/client.ts';

export type Role = Schemas['Role'];

interface RoleInfo {
  label: string;
  summary: string;
  /** The roles that its holder can give to a token. */
  covers: Role[];
}

export const roles: Record<Role, RoleInfo> = {
  manufacturer: {
    label: 'Manufacturer',
    summary: 'Does everything, including managing users and tenants.',
    covers: ['manufacturer', 'operator', 'viewer', 'tenant'],
  },
  operator: {
    label: 'Operator',
    summary: 'Runs devices, tasks and placements, and reviews held reports.',
    covers: ['operator', 'viewer'],
  },
  viewer: {
    label: 'Viewer',
    summary: 'Sees what an operator sees, and changes nothing.',
    covers: ['viewer'],
  },
  tenant: {
    label: 'Tenant',
    summary: "Sees one tenant's tasks and usage, and nobody else's.",
    covers: ['tenant'],
  },
};
