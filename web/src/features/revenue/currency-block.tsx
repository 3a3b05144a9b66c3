import { Group, Stack } from '@mantine/core';
import { useFleets, useTenants, useTiers } from '../../api/directory.ts';
import { neutralColours, seriesColour } from '../../lib/colours.ts';
import { formatShare, plural } from '../../lib/format.ts';
import { scaled } from '../../lib/money.ts';
import { formatMonth, thisMonth } from '../../lib/months.ts';
import { ChartPanel } from '../../ui/chart/chart-panel.tsx';
import { type Column, Table } from '../../ui/data-table.tsx';
import { TenantName } from '../../ui/domain/names.tsx';
import { groupLabels } from '../../ui/domain/use-usage.ts';
import { Muted } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';
import { Swatch } from '../../ui/status.tsx';
import {
  chartSeries,
  type CurrencyRevenue,
  type Earner,
  largestFirst,
  moneyUnit,
} from './chart-series.ts';

export type RevenueGroup = 'tenant' | 'tier' | 'fleet';

const MONTHS_IN_TABLE = 3;

function useColours(groupBy: RevenueGroup): (key: string) => string {
  const tenants = useTenants();
  const directories = { tier: useTiers(), fleet: useFleets() };
  if (groupBy === 'tenant') return tenants.colourOf;
  return (key) => {
    const position = directories[groupBy].all.findIndex(({ id }) => id === key);
    if (position >= 0) return seriesColour(position);
    return key === '(reservations)' ? neutralColours.others : neutralColours.idle;
  };
}

interface CurrencyBlockProps {
  revenue: CurrencyRevenue;
  months: string[];
  groupBy: RevenueGroup;
  refetch: () => unknown;
}

export function CurrencyBlock({ revenue, months, groupBy, refetch }: CurrencyBlockProps) {
  const { currency, total, forecast } = revenue;
  const colourOf = useColours(groupBy);
  const money = (amount: string | null | undefined) =>
    amount ? <Money amount={amount} currency={currency} /> : <Muted />;

  const buckets = months.map((month) => `${month}-01T00:00:00Z`);
  const chart = {
    axis: { buckets, interval: 'month', timeZone: 'UTC' } as const,
    series: chartSeries(revenue, colourOf),
  };

  const columns: Column<Earner>[] = [
    {
      header: groupLabels[groupBy],
      cell: ({ key, label }) =>
        groupBy === 'tenant' && !key.startsWith('(') ? (
          <TenantName id={key} />
        ) : (
          <Group gap={8} wrap="nowrap">
            <Swatch colour={colourOf(key)} />
            {label}
          </Group>
        ),
    },
    ...months.slice(-MONTHS_IN_TABLE).map((month): Column<Earner> => ({
      header: formatMonth(month),
      kind: 'figure',
      secondary: true,
      cell: ({ points }) => money(points[months.indexOf(month)]),
    })),
    {
      header: plural(months.length, 'month'),
      kind: 'figure',
      cell: (earner) => <b>{money(earner.total)}</b>,
    },
    {
      header: 'Share',
      kind: 'figure',
      cell: (earner) =>
        scaled(earner.total) > 0n && scaled(total) > 0n ? (
          formatShare(scaled(earner.total), scaled(total))
        ) : (
          <Muted />
        ),
    },
  ];

  const latest = months.at(-1) ?? thisMonth();
  return (
    <Stack gap="md" role="group" aria-label={`Revenue in ${currency}`}>
      <Stats>
        <Stat
          label={`Revenue in ${currency}`}
          value={money(total)}
          note={`Over ${plural(months.length, 'month')}`}
        />
        <Stat
          label={formatMonth(latest)}
          value={money(revenue.points.at(-1))}
          note={latest === thisMonth() && 'To date'}
        />
        {forecast && <Stat label="Forecast" value={money(forecast)} note="For the whole month" />}
      </Stats>
      <ChartPanel
        title={`${currency} by ${groupBy}`}
        name={`view${currency}`}
        unit={moneyUnit(revenue)}
        source={{ data: chart, error: null, refetch }}
      />
      <Panel flush>
        <Table
          label={`${groupLabels[groupBy]} totals in ${currency}`}
          rows={largestFirst(revenue.series)}
          columns={columns}
          rowKey={({ key }) => key}
          maxHeight={440}
        />
      </Panel>
    </Stack>
  );
}
