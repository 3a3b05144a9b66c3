import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { plural } from '../../lib/format.ts';
import { useRange } from '../../lib/use-range.ts';
import { ActivityStats } from '../../ui/domain/activity-stats.tsx';
import { UsageChart } from '../../ui/domain/usage-chart.tsx';
import { UsageTable } from '../../ui/domain/usage-table.tsx';
import { useUsage } from '../../ui/domain/use-usage.ts';
import { RelativeTime } from '../../ui/figures.tsx';
import { Page } from '../../ui/page.tsx';
import { Columns, Panel } from '../../ui/panel.tsx';
import { RangePicker } from '../../ui/range-picker.tsx';
import { Attention } from './attention.tsx';
import { PresencePanel } from './presence-panel.tsx';
import { RevenueStats } from './revenue-stats.tsx';

export function FleetOverview({
  overview,
  alerts,
  rollouts,
}: {
  overview: Schemas['Overview'];
  alerts: ReactNode;
  rollouts: ReactNode;
}) {
  const { may } = useSession();
  const range = useRange('30d');
  const activity = useApi('/activity', { query: range.query });
  const usage = useUsage({ ...range.query, groupBy: 'tenant' });

  const attention = <Attention overview={overview} alerts={alerts} />;
  const presence = <PresencePanel devices={overview.devices} />;
  const usageByTenant = (
    <>
      <UsageChart range={range} groupBy="tenant" />
      <Panel title="Tenants" flush>
        <UsageTable source={usage} full />
      </Panel>
    </>
  );

  return (
    <Page
      title="Overview"
      description={
        <>
          {plural(overview.tasks, 'task')} of {plural(overview.tenants, 'tenant')}, in{' '}
          {plural(overview.placements, 'placement')}. Last message:{' '}
          <RelativeTime at={overview.lastMessageAt} otherwise="none yet" />.
        </>
      }
      actions={<RangePicker range={range} />}
    >
      {may('invoices.manage') && <RevenueStats />}
      <ActivityStats source={activity} />
      <Columns
        main={
          <>
            {usageByTenant}
            {rollouts}
          </>
        }
        side={
          <>
            {presence}
            {attention}
          </>
        }
      />
    </Page>
  );
}
