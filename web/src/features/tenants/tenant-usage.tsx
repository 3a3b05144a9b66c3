import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { plural } from '../../lib/format.ts';
import { formatEnergy } from '../../lib/quantities.ts';
import type { ChosenRange } from '../../lib/use-range.ts';
import { CpuUsedStat } from '../../ui/domain/cpu-used-stat.tsx';
import { UsageChart } from '../../ui/domain/usage-chart.tsx';
import { UsageTable } from '../../ui/domain/usage-table.tsx';
import { useUsage } from '../../ui/domain/use-usage.ts';
import { Count } from '../../ui/figures.tsx';
import { Columns, Panel } from '../../ui/panel.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';

export function TenantUsage({ tenant, range }: { tenant: Schemas['Tenant']; range: ChosenRange }) {
  const byTier = useUsage({ ...range.query, tenant: tenant.id, groupBy: 'tier' });
  const energy = useApi('/tenants/{id}/energy', { path: { id: tenant.id } });

  return (
    <>
      <Stats>
        <CpuUsedStat ticks={byTier.data?.usage.total.ticks} error={byTier.error} />
        <Stat
          label="Tasks"
          value={<Count value={tenant.taskCount} />}
          note={`On ${plural(tenant.deviceCount, 'device')}`}
        />
        <Stat
          label="Energy"
          value={energy.data && formatEnergy(energy.data.energyMwh)}
          error={energy.error}
          note="Last 7 days, estimated"
        />
      </Stats>
      <Columns
        main={<UsageChart range={range} groupBy="task" of={{ tenant: tenant.id }} />}
        side={
          <Panel title="CPU by tier" flush>
            <UsageTable source={byTier} />
          </Panel>
        }
      />
    </>
  );
}
