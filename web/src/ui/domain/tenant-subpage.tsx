import { useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { Found } from '../dead-ends.tsx';

export interface SubpageProps {
  tenant: Schemas['Tenant'];
  /** Staff get a way back to the tenant. The link takes its id from the present address. */
  parent: { label: string; to: '/tenants/$id' } | undefined;
}

/** For a page under `/tenants/ID/`: finds the tenant that the address names. */
export function TenantSubpage({ children }: { children: (props: SubpageProps) => ReactNode }) {
  const { id = '' } = useParams({ strict: false });
  const isStaff = useSession().may('fleet.read');
  return (
    <Found source={useApi('/tenants/{id}', { path: { id } })}>
      {(tenant) =>
        children({
          tenant,
          parent: isStaff ? { label: tenant.name, to: '/tenants/$id' } : undefined,
        })
      }
    </Found>
  );
}
