import { Button } from '@mantine/core';
import { IconChartBar, IconTable } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { sum } from '../../lib/format.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { type Column, Table } from '../data-table.tsx';
import { Muted } from '../figures.tsx';
import { KeptFromNotice } from '../kept-from-notice.tsx';
import { Panel } from '../panel.tsx';
import { Empty, Loaded, type Source } from '../states.tsx';
import { bucketName, durationUnit, type Series, type TimeAxis, type Unit } from './model.ts';
import type { Drawing } from './plot.ts';
import { TimeChart } from './time-chart.tsx';

function FigureTable({
  label,
  height,
  drawing,
}: {
  label: string;
  height: number;
  drawing: Drawing;
}) {
  const { axis, series, unit } = drawing;

  function isRemoved(index: number): boolean {
    const end = axis.buckets[index + 1] ?? axis.to;
    return axis.keptFrom !== undefined && end !== undefined && end <= axis.keptFrom;
  }

  function figures(header: string, summed: Series[]): Column<[number, string]> {
    return {
      header,
      kind: 'figure',
      cell([index]) {
        if (isRemoved(index)) return <Muted>Not kept</Muted>;
        const value = sum(summed.map(({ points }) => points[index] ?? 0));
        return (
          <data value={String(value)} title={unit.exact?.(value)}>
            {unit.format(value)}
          </data>
        );
      },
    };
  }

  return (
    <Table
      label={label}
      maxHeight={height + 42}
      rows={[...axis.buckets.entries()].toReversed()}
      rowKey={([, start]) => start}
      columns={[
        { header: 'Period', cell: ([, start]) => bucketName(axis, start) },
        ...series.map((one) => figures(one.label, [one])),
        { ...figures('Total', series), hidden: series.length === 1 },
      ]}
    />
  );
}

interface ChartPanelProps {
  title: string;
  /** The URL key that remembers whether this chart is shown as a table. */
  name: string;
  source: Source<{ axis: TimeAxis; series: Series[] }>;
  unit?: Unit;
  height?: number;
  actions?: ReactNode;
}

export function ChartPanel({
  title,
  name,
  source,
  unit = durationUnit,
  height = 240,
  actions,
}: ChartPanelProps) {
  const [url, update] = useUrlState();
  const axis = source.data?.axis;
  const hasFigures = source.data?.series.some(({ points }) =>
    points.some((point) => point !== '0'),
  );
  const asTable = url[name] === 'table';
  const View = asTable ? FigureTable : TimeChart;

  return (
    <Panel
      title={title}
      description={axis ? `By ${axis.interval}, ${axis.timeZone} time` : '\u00a0'}
      flush={asTable}
      actions={
        <>
          {actions}
          <Button
            size="xs"
            leftSection={asTable ? <IconChartBar size={14} /> : <IconTable size={14} />}
            onClick={() => update({ [name]: asTable ? undefined : 'table' })}
          >
            {asTable ? 'Chart' : 'Table'}
          </Button>
        </>
      }
    >
      <KeptFromNotice keptFrom={axis?.keptFrom} what="Figures by device" inset={asTable} />
      <div style={{ minHeight: height + 26, alignContent: hasFigures ? undefined : 'center' }}>
        <Loaded source={source}>
          {(data) =>
            hasFigures ? (
              <View label={title} height={height} drawing={{ ...data, unit }} />
            ) : (
              <Empty
                icon={IconChartBar}
                title={
                  data.axis.keptFrom ? 'Nothing is kept for this range' : 'Nothing in this range'
                }
              >
                {data.axis.keptFrom
                  ? 'A bill still opens to its devices and days.'
                  : 'Figures appear here within moments of a device reporting them.'}
              </Empty>
            )
          }
        </Loaded>
      </div>
    </Panel>
  );
}
