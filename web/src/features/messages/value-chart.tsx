import { Text, useComputedColorScheme } from '@mantine/core';
import { IconChartLine } from '@tabler/icons-react';
import { useEffect, useRef, useState } from 'react';
import type uPlot from 'uplot';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { formatDuration, plural } from '../../lib/format.ts';
import { formatTime } from '../../lib/time.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { keepFitted } from '../../ui/chart/plot-frame.ts';
import { optionsOf, SelectFilter } from '../../ui/filters.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import classes from './messages.module.css';
import { formatValue } from './payload-words.ts';
import type { MessageFilter } from './use-message-filter.ts';
import { usePolling } from './use-polling.ts';
import { createValuePlot, plotData } from './value-plot.ts';

type Series = Schemas['MessageSeries'];

const POLL_MS = 3000;
const spanLabels = { '300': 'Latest 5 min', '3600': 'Latest hour' };

export interface Measure {
  topic: string;
  field: string;
}

function nameOf({ topic, field }: Measure): string {
  return field === 'value' ? topic : `${topic}: ${field}`;
}

function describePoint(point: Series['points'][number], timeZone: string): string {
  const { at, count, min, mean, max } = point;
  const spread = `, the mean of ${plural(count, 'value')} from ${formatValue(min)} to ${formatValue(max)}`;
  return `${formatValue(mean)} at ${formatTime(at, 'exact', timeZone)}${count > 1 ? spread : ''}`;
}

function Line({ name, series, timeZone }: { name: string; series: Series; timeZone: string }) {
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [pointed, setPointed] = useState<number>();
  const scheme = useComputedColorScheme();

  useEffect(() => {
    const host = element.current;
    if (!host) return undefined;
    const created = createValuePlot(host, timeZone, setPointed);
    const destroy = keepFitted(created, host);
    plot.current = created;
    return () => {
      destroy();
      plot.current = null;
    };
  }, [scheme, timeZone]);

  useEffect(() => {
    plot.current?.setData(plotData(series));
  }, [series, scheme, timeZone]);

  const least = formatValue(Math.min(...series.points.map(({ min }) => min)));
  const greatest = formatValue(Math.max(...series.points.map(({ max }) => max)));
  const point = series.points.at(pointed ?? -1);
  return (
    <>
      <div
        ref={element}
        className={classes.plot}
        role="img"
        aria-label={`Line chart: ${name}, from ${least} to ${greatest}. The messages hold its figures.`}
      />
      <Text size="xs" c="dimmed" mt={4}>
        {pointed === undefined && 'Latest: '}
        {point && describePoint(point, timeZone)}
      </Text>
    </>
  );
}

interface ValueChartProps {
  task: string;
  measures: [Measure, ...Measure[]];
  filter: MessageFilter;
}

export function ValueChart({ task, measures, filter }: ValueChartProps) {
  const [url] = useUrlState();
  const [first, ...others] = measures;
  const measure = measures.find((one) => nameOf(one) === url.measure) ?? first;
  const span = keyOf(spanLabels, url.span);
  const { device, from, to, before } = filter.query;
  const source = useApi('/tasks/{id}/messages/series', {
    path: { id: task },
    query: { ...measure, device, from, to, before, lastSeconds: span && Number(span) },
  });
  usePolling('/tasks/{id}/messages/series', POLL_MS, !filter.isPaused);

  const step = source.data && formatDuration(source.data.stepMs);
  return (
    <Panel
      title="Values"
      description={
        step
          ? `Mean and range of each ${step}, on ${device ?? 'all devices'}, ${filter.timeZone} time`
          : '\u00a0'
      }
      actions={
        <>
          <SelectFilter
            name="measure"
            label="Value"
            width={160}
            any={nameOf(first)}
            options={others.map((one) => ({ value: nameOf(one), label: nameOf(one) }))}
          />
          <SelectFilter
            name="span"
            label="Span"
            any="Whole range"
            options={optionsOf(spanLabels)}
          />
        </>
      }
    >
      <Loaded source={source}>
        {(series) =>
          series.points.length > 0 ? (
            <Line name={nameOf(measure)} series={series} timeZone={filter.timeZone} />
          ) : (
            <Empty icon={IconChartLine} title="No values in this range" />
          )
        }
      </Loaded>
    </Panel>
  );
}
