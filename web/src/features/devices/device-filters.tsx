import { Box, Button, Group } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { useFleets, useTags, useTenants } from '../../api/directory.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { attestationStates } from '../../ui/domain/attestation.tsx';
import { presences } from '../../ui/domain/presence.tsx';
import { optionsOf, SearchFilter, SelectFilter } from '../../ui/filters.tsx';

const flags = {
  banned: 'With a banned task',
  pending: 'With a pending change',
  held: 'With held reports',
  clockFlagged: 'With a wrong clock',
  refused: 'With refused messages',
  simulated: 'Simulated',
  archived: 'Archived',
};

function labelled(states: Record<string, { label: string }>) {
  return Object.entries(states).map(([value, { label }]) => ({ value, label }));
}

/** The URL's filter, in the two forms that the API takes. */
export function useDeviceFilter() {
  const [url, update] = useUrlState();
  const { search, fleet, tag, tenant } = url;
  const presence = keyOf(presences, url.presence);
  const attestation = keyOf(attestationStates, url.attestation);
  const fields = { search, fleet, tag, tenant, presence, attestation };
  const flag = keyOf(flags, url.flag);

  return {
    query: { ...fields, ...(flag && { [flag]: 'true' }) },
    body: { ...fields, ...(flag && { [flag]: true }) } satisfies Schemas['DeviceFilter'],
    isSet: flag !== undefined || Object.values(fields).some(Boolean),
    isArchived: flag === 'archived',
    clear: () =>
      update({
        search: '',
        fleet: '',
        tag: '',
        tenant: '',
        presence: '',
        attestation: '',
        flag: '',
      }),
  };
}

export function DeviceFilters() {
  const filter = useDeviceFilter();
  const fleets = useFleets();
  const tenants = useTenants();
  const tags = useTags().map((tag) => ({ value: tag, label: tag }));

  return (
    <Group gap="xs">
      {/* The search gives way, so that Reset fits on the same line. */}
      <Box flex="1 1 160px" maw={240}>
        <SearchFilter name="search" label="Search id, MAC, name or tag" width="100%" />
      </Box>
      <SelectFilter
        name="presence"
        label="Presence"
        any="Any presence"
        options={labelled(presences)}
        width={138}
      />
      <SelectFilter
        name="attestation"
        label="Attestation"
        any="Any attestation"
        options={labelled(attestationStates)}
        width={146}
      />
      <SelectFilter
        name="fleet"
        label="Fleet"
        any="All fleets"
        options={fleets.options}
        width={120}
      />
      <SelectFilter
        name="tenant"
        label="Tenant"
        any="All tenants"
        options={tenants.options}
        width={120}
      />
      <SelectFilter name="tag" label="Tag" any="Any tag" options={tags} width={104} />
      <SelectFilter name="flag" label="Condition" any="Any condition" options={optionsOf(flags)} />
      {filter.isSet && (
        <Button variant="subtle" px="xs" onClick={filter.clear}>
          Reset
        </Button>
      )}
    </Group>
  );
}
