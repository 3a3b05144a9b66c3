import type { Schemas } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';
import type { ChosenRange } from '../../lib/use-range.ts';
import { UsageChart } from '../../ui/domain/usage-chart.tsx';
import { UsageTable } from '../../ui/domain/usage-table.tsx';
import { useUsage } from '../../ui/domain/use-usage.ts';
import { Count, Ticks } from '../../ui/figures.tsx';
import { Columns, Panel } from '../../ui/panel.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';

export function TenantUsage({ tenant, range }: { tenant: Schemas['Tenant']; range: ChosenRange }) {
  const byTier = useUsage({ ...range.query, tenant: tenant.id, groupBy: 'tier' });
  const ticks = byTier.data?.usage.total.ticks;

  return (
    <>
      <Stats>
        <Stat
          label="CPU used"
          value={ticks && <Ticks value={ticks} />}
          note={ticks && plural(ticks, 'tick')}
        />
        <Stat
          label="Tasks"
          value={<Count value={tenant.taskCount} />}
          note={`On ${plural(tenant.deviceCount, 'device')}`}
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
