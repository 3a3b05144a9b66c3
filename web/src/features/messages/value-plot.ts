import { DAY_MS, MINUTE_MS } from '@sublet/schemas/durations';
import uPlot from 'uplot';
import type { Schemas } from '../../api/client.ts';
import { seriesColour } from '../../lib/colours.ts';
import { formatTime } from '../../lib/time.ts';
import { frameOf } from '../../ui/chart/plot-frame.ts';
import { formatValue } from './payload-words.ts';

/** So that a lone point has an axis. */
const LEAST_SPAN_MS = 10_000;

export function plotData({ points }: Schemas['MessageSeries']): uPlot.AlignedData {
  return [
    points.map(({ at }) => Date.parse(at)),
    points.map(({ max }) => max),
    points.map(({ min }) => min),
    points.map(({ mean }) => mean),
  ];
}

function tickName(atMs: number, gapMs: number, timeZone: string): string {
  if (gapMs >= DAY_MS) return formatTime(atMs, 'day', timeZone);
  if (gapMs < MINUTE_MS) return formatTime(atMs, 'second', timeZone);
  const clock = formatTime(atMs, 'clock', timeZone);
  return gapMs > 60 * MINUTE_MS ? `${formatTime(atMs, 'day', timeZone)} ${clock}` : clock;
}

/** A line of means, in a band from the least to the greatest. */
export function createValuePlot(
  element: HTMLElement,
  timeZone: string,
  onPoint: (index: number | undefined) => void,
): uPlot {
  const colour = seriesColour(0);
  const edge = { stroke: 'transparent', points: { show: false } };

  const options: uPlot.Options = {
    ...frameOf(element, {
      x: {
        space: 90,
        values: (_plot, ticks, _axis, _space, gapMs) =>
          ticks.map((atMs) => tickName(atMs, gapMs, timeZone)),
      },
      y: { values: (_plot, values) => values.map(formatValue) },
    }),
    padding: [10, 28, 0, 0],
    ms: 1,
    tzDate: (atMs) => uPlot.tzDate(new Date(atMs), timeZone),
    scales: { x: { range: (_plot, min, max) => [Math.min(min, max - LEAST_SPAN_MS), max] } },
    series: [{}, edge, edge, { stroke: colour, width: 1.5, points: { size: 4, fill: colour } }],
    bands: [{ series: [1, 2], fill: `${colour}33` }],
    hooks: { setCursor: [(plot) => onPoint(plot.cursor.idx ?? undefined)] },
  };
  return new uPlot(options, [[], [], [], []], element);
}
