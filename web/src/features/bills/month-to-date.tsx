import type { ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { Columns, FailedPanel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { BillStats } from './bill-summary.tsx';
import { BudgetActingNotice } from './budget-action.tsx';
import { BudgetPanel } from './budget.tsx';
import { CostByTask, CostByTier, Preemption } from './cost-panels.tsx';
import { useCostsThisMonth } from './use-costs.ts';

/** What a tenant will pay this month, and why. `children` go beside the budget. */
export function MonthToDate({ tenant, children }: { tenant: string; children?: ReactNode }) {
  const source = useCostsThisMonth(tenant);
  const {
    data: profile,
    error,
    refetch,
  } = useApi('/tenants/{id}/billing', { path: { id: tenant } });

  return (
    <>
      {profile && <BudgetActingNotice profile={profile} />}
      <BillStats tenant={tenant} />
      <Loaded source={source} lines={6}>
        {(costs) => (
          <>
            <Columns
              main={
                <>
                  {profile && <BudgetPanel costs={costs} profile={profile} />}
                  {error && !profile && (
                    <FailedPanel title="Budget" error={error} retry={refetch} />
                  )}
                  <CostByTask costs={costs} />
                </>
              }
              side={
                <>
                  {children}
                  <CostByTier costs={costs} />
                </>
              }
            />
            <Preemption costs={costs} />
          </>
        )}
      </Loaded>
    </>
  );
}
