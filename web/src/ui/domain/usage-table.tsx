import { Group, Progress } from '@mantine/core';
import { IconChartBar } from '@tabler/icons-react';
import { neutralColours } from '../../lib/colours.ts';
import { formatShare, percentOf, plural } from '../../lib/format.ts';
import { type Column, Table } from '../data-table.tsx';
import { Count, Ticks } from '../figures.tsx';
import { Empty, Loaded } from '../states.tsx';
import { Swatch } from '../status.tsx';
import { DeviceName, TaskName, TenantName } from './names.tsx';
import { groupLabels, type UsageGroup, type UsageSource } from './use-usage.ts';

interface Row {
  key: string;
  label: string;
  ticks: string;
  colour?: string | undefined;
  /** A sum of groups rather than one of them. */
  isSum?: boolean;
}

function GroupName({
  group,
  row,
  withColour,
}: {
  group: UsageGroup;
  row: Row;
  withColour: boolean;
}) {
  if (row.isSum) return <b>{row.label}</b>;
  if (group === 'tenant') return <TenantName id={row.key} />;
  const names = {
    task: <TaskName id={row.key} />,
    device: <DeviceName id={row.key} />,
    tier: row.label,
    fleet: row.label,
  };
  return (
    <Group gap={7} wrap="nowrap">
      {withColour && <Swatch colour={row.colour ?? neutralColours.others} />}
      {names[group]}
    </Group>
  );
}

function Share({ row, total, withBar }: { row: Row; total: string; withBar: boolean }) {
  return (
    <Group gap="sm" justify="flex-end" wrap="nowrap">
      {withBar && !row.isSum && (
        <Progress
          aria-hidden
          visibleFrom="md"
          w={120}
          size={6}
          value={percentOf(row.ticks, total)}
          color={row.colour ?? neutralColours.others}
        />
      )}
      <span style={{ minWidth: 48 }}>{formatShare(row.ticks, total)}</span>
    </Group>
  );
}

/** Each group's part of the total. The full form goes under a chart: it adds colours and exact ticks. */
export function UsageTable({ source, full = false }: { source: UsageSource; full?: boolean }) {
  return (
    <Loaded source={source}>
      {({ usage: { groupBy, series, others, total, keptFrom }, series: charted }) => {
        if (series.length === 0) {
          return (
            <Empty
              icon={IconChartBar}
              title={keptFrom ? 'No usage is kept for this range' : 'No usage in this range'}
            />
          );
        }

        const rows: Row[] = series.map((one) => ({
          ...one,
          colour: charted.find(({ key }) => key === one.key)?.colour,
        }));
        if (others) {
          rows.push({
            key: ':others',
            label: plural(others.groups, 'other'),
            ticks: others.ticks,
            isSum: true,
          });
        }
        rows.push({ key: ':total', label: 'Total', ticks: total.ticks, isSum: true });

        const columns: Column<Row>[] = [
          {
            header: groupLabels[groupBy],
            wraps: true,
            cell: (row) => <GroupName group={groupBy} row={row} withColour={full} />,
          },
          {
            header: 'Share',
            kind: 'figure',
            cell: (row) => <Share row={row} total={total.ticks} withBar={full} />,
          },
          { header: 'CPU', kind: 'figure', cell: ({ ticks }) => <Ticks value={ticks} /> },
          {
            header: 'Ticks',
            kind: 'figure',
            hidden: !full,
            secondary: true,
            cell: ({ ticks }) => <Count value={ticks} />,
          },
        ];
        return (
          <Table
            label={`Usage by ${groupBy}`}
            rows={rows}
            columns={columns}
            rowKey={({ key }) => key}
          />
        );
      }}
    </Loaded>
  );
}
