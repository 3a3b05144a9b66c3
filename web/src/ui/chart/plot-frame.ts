import type uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';

const FONT = "11px 'Inter Variable', system-ui, sans-serif";
export const CHARACTER_PX = 6.5;

/** What every chart has in common, in the colours of the theme that `element` is in. */
export function frameOf(element: HTMLElement, axes: { x: uPlot.Axis; y: uPlot.Axis }) {
  const cssColour = (name: string) => () => getComputedStyle(element).getPropertyValue(name);
  const axisStyle = { font: FONT, stroke: cssColour('--text-muted'), ticks: { show: false } };
  return {
    width: element.clientWidth,
    height: element.clientHeight,
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    axes: [
      { ...axisStyle, size: 28, grid: { show: false }, ...axes.x },
      {
        ...axisStyle,
        space: 40,
        grid: { stroke: cssColour('--line'), width: 1 },
        // uPlot asks once before it has any labels.
        size: (_plot: uPlot, labels: string[] | null) =>
          Math.max(3, ...(labels ?? []).map(({ length }) => length)) * CHARACTER_PX + 14,
        ...axes.y,
      },
    ],
  } satisfies Partial<uPlot.Options>;
}

/** Keeps a plot the size of its element. The returned function destroys it. */
export function keepFitted(plot: uPlot, element: HTMLElement): () => void {
  const resizing = new ResizeObserver(() =>
    plot.setSize({ width: element.clientWidth, height: element.clientHeight }),
  );
  resizing.observe(element);
  return () => {
    resizing.disconnect();
    plot.destroy();
  };
}
