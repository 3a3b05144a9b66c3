import { neutralColours, tenantColour } from '../lib/colours.ts';
import type { Schemas } from './client.ts';
import { useApi, useWholeList } from './queries.ts';
import { useSession } from './session.ts';

// Short lists that many pages need, to name an id or to offer a choice.

function asOptions(items: { id: string; name: string }[]) {
  return items.map(({ id, name }) => ({ value: id, label: name }));
}

function directoryOf<Entry extends { id: string; name: string }>(all: Entry[], offered = all) {
  return {
    all,
    options: asOptions(offered),
    nameOf: (id: string) => all.find((entry) => entry.id === id)?.name ?? id,
  };
}

export function useTenants() {
  const active = useWholeList('/tenants', {}).data ?? [];
  // Archived tenants still own their past usage.
  const archived = useWholeList('/tenants', { query: { archived: 'true' } }).data ?? [];
  const all: Schemas['Tenant'][] = [...active, ...archived];

  function colourOf(id: string): string {
    const tenant = all.find((one) => one.id === id);
    return tenant ? tenantColour(tenant.colourIndex) : neutralColours.others;
  }
  return { ...directoryOf(all, active), colourOf };
}

export function useFleets() {
  const enabled = useSession().may('fleet.read');
  return directoryOf(useWholeList('/fleets', {}, { enabled }).data ?? []);
}

export function useTiers() {
  return directoryOf(useApi('/tiers', {}).data?.items ?? []);
}

export function useTags(): string[] {
  return useWholeList('/tags', {}).data?.map(({ id }) => id) ?? [];
}
