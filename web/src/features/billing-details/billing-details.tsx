import { SimpleGrid } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Loaded } from '../../ui/states.tsx';
import { DetailsPanel, TermsPanel } from './details-panels.tsx';

export function BillingDetails({ tenant }: { tenant: Schemas['Tenant'] }) {
  const source = useApi('/tenants/{id}/billing', { path: { id: tenant.id } });
  return (
    <Loaded source={source}>
      {(profile) => (
        <SimpleGrid cols={{ base: 1, md: 2 }}>
          <DetailsPanel profile={profile} tenantName={tenant.name} />
          <TermsPanel profile={profile} />
        </SimpleGrid>
      )}
    </Loaded>
  );
}
