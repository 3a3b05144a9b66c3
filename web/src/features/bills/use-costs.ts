import { useApi } from '../../api/queries.ts';
import { thisMonth } from '../../lib/months.ts';

export function useCostsThisMonth(tenant: string) {
  return useApi('/tenants/{id}/costs', { path: { id: tenant }, query: { month: thisMonth() } });
}
