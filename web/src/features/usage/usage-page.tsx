import { Group, NativeSelect, SegmentedControl } from '@mantine/core';
import { api, unwrap } from '../../api/client.ts';
import { useFleets, useTenants, useTiers } from '../../api/directory.ts';
import { useSession } from '../../api/session.ts';
import { formatTime } from '../../lib/time.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { useRange } from '../../lib/use-range.ts';
import { ExportButton } from '../../ui/buttons.tsx';
import { ChartPanel } from '../../ui/chart/chart-panel.tsx';
import { UsageTable } from '../../ui/domain/usage-table.tsx';
import { groupLabels, type UsageGroup, useUsage } from '../../ui/domain/use-usage.ts';
import { optionsOf, SearchFilter, SelectFilter } from '../../ui/filters.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { RangePicker, TimeZonePicker } from '../../ui/range-picker.tsx';

const intervals = {
  hour: 'Hourly',
  day: 'Daily',
  week: 'Weekly',
  month: 'Monthly',
  year: 'Yearly',
};
const tenantsOwnGroups = {
  task: groupLabels.task,
  tier: groupLabels.tier,
  device: groupLabels.device,
};

function Filters() {
  const isStaff = useSession().may('fleet.read');
  const tenants = useTenants().all.map(({ id, name }) => ({ value: id, label: name }));
  const tiers = useTiers();
  const fleets = useFleets();
  return (
    <Group gap="xs">
      {isStaff && <SelectFilter name="tenant" label="Tenant" any="All tenants" options={tenants} />}
      {isStaff && (
        <SelectFilter name="fleet" label="Fleet" any="All fleets" options={fleets.options} />
      )}
      <SelectFilter name="tier" label="Tier" any="All tiers" options={tiers.options} />
      <SearchFilter name="task" label="Task id" width={150} />
      <SearchFilter name="device" label="Device id" width={150} />
    </Group>
  );
}

export default function UsagePage() {
  const isStaff = useSession().may('fleet.read');
  const [url, update] = useUrlState();
  const range = useRange('30d');

  const groups = isStaff ? groupLabels : tenantsOwnGroups;
  const groupBy = keyOf<UsageGroup>(groups, url.groupBy) ?? (isStaff ? 'tenant' : 'task');
  const interval = keyOf(intervals, url.interval);
  const { tenant, task, tier, fleet, device } = url;
  const query = {
    ...range.query,
    interval: interval ?? range.query.interval,
    groupBy,
    tenant,
    task,
    tier,
    fleet,
    device,
  };
  const usage = useUsage(query);
  const covered = usage.data?.usage;

  return (
    <Page
      title="Usage"
      description="CPU time counted to tasks. A tick is 1 ms."
      actions={
        <>
          <RangePicker range={range} />
          <TimeZonePicker range={range} />
          <ExportButton
            fileName={`usage-by-${groupBy}-${range.firstDay}-to-${range.lastDay}.csv`}
            fetchFile={() =>
              unwrap(api.GET('/usage/export', { params: { query }, parseAs: 'blob' }))
            }
          />
        </>
      }
    >
      <Group justify="space-between" gap="xs">
        <Filters />
        <SegmentedControl
          aria-label="Group by"
          bg="var(--neutral-wash)"
          color="accent"
          withItemsBorders={false}
          data={optionsOf(groups)}
          value={groupBy}
          onChange={(value) => update({ groupBy: value })}
        />
      </Group>
      <ChartPanel
        title={`CPU by ${groupBy}`}
        name="view"
        source={usage}
        height={300}
        actions={
          <NativeSelect
            size="xs"
            aria-label="Interval"
            data={optionsOf({ '': 'Automatic', ...intervals })}
            value={interval ?? ''}
            onChange={(event) => update({ interval: event.currentTarget.value })}
          />
        }
      />
      {!usage.error && (
        <Panel
          title="Totals"
          description={
            covered &&
            `${formatTime(covered.from, 'minute', covered.timeZone)} to ${formatTime(covered.to, 'minute', covered.timeZone)}`
          }
          flush
        >
          <UsageTable source={usage} full />
        </Panel>
      )}
    </Page>
  );
}
