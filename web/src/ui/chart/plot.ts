import uPlot from 'uplot';
import { stack, type Series, tickName, type TimeAxis, type Unit } from './model.ts';
import { CHARACTER_PX, frameOf } from './plot-frame.ts';

// eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- the enum exists only as a type
const SCALE_VALUE: uPlot.Series.BarsPathBuilderFacetUnit = 1;

export interface Drawing {
  axis: TimeAxis;
  series: Series[];
  unit: Unit;
}

export type Pointer = { index: number; leftPx: number } | undefined;

/** Bars stand at whole numbers rather than at times, so a 23-hour day is as wide as any other. */
export function plotData({ axis, series }: Drawing): uPlot.AlignedData {
  return [axis.buckets.map((_, index) => index), ...stack(series)];
}

export function createPlot(
  element: HTMLElement,
  current: () => Drawing,
  onPoint: (pointer: Pointer) => void,
): uPlot {
  const { series, unit } = current();

  function nameTick(index: number): string {
    const { axis } = current();
    const start = axis.buckets[index];
    return start ? tickName(axis, start) : '';
  }

  const options: uPlot.Options = {
    ...frameOf(element, {
      x: {
        space: () => nameTick(0).length * CHARACTER_PX + 30,
        incrs: [1, 2, 3, 4, 6, 7, 12, 14, 24, 48, 72, 168, 336, 720, 2160, 8760],
        values: (_plot, indexes) => indexes.map(nameTick),
      },
      y: { incrs: unit.steps, values: (_plot, values) => values.map(unit.format) },
    }),
    padding: [10, 16, 0, 0],
    scales: {
      x: { time: false, range: () => [-0.5, current().axis.buckets.length - 0.5] },
      y: { range: (_plot, _min, max) => [0, Math.max(1, max * 1.05)] },
    },
    series: [
      {},
      ...series.map(({ colour }, position) => ({
        fill: colour,
        width: 0,
        points: { show: false },
        paths: uPlot.paths.bars?.({
          size: [0.72, 56],
          disp: {
            // Each bar starts where the one below ends; the data holds top edges.
            y0: {
              unit: SCALE_VALUE,
              values: (plot) =>
                position === 0
                  ? Array.from(plot.data[0], () => 0)
                  : (plot.data[position] as number[]),
            },
            y1: { unit: SCALE_VALUE, values: (plot) => plot.data[position + 1] as number[] },
          },
        }),
      })),
    ],
    hooks: {
      setCursor: [
        (plot) => {
          const index = plot.cursor.idx;
          if (index == null) onPoint(undefined);
          else onPoint({ index, leftPx: plot.over.offsetLeft + plot.valToPos(index, 'x') });
        },
      ],
    },
  };
  return new uPlot(options, plotData(current()), element);
}
