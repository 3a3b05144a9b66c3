import { Box, useComputedColorScheme } from '@mantine/core';
import { useEffect, useRef, useState } from 'react';
import type uPlot from 'uplot';
import { sum } from '../../lib/format.ts';
import { Swatch } from '../status.tsx';
import { bucketName } from './model.ts';
import { keepFitted } from './plot-frame.ts';
import { createPlot, type Drawing, plotData, type Pointer } from './plot.ts';
import classes from './time-chart.module.css';

function Readout({ drawing, index, leftPx }: { drawing: Drawing } & NonNullable<Pointer>) {
  const { axis, series, unit } = drawing;
  const start = axis.buckets[index];
  if (!start) return null;

  const rows = series.map((one) => ({ ...one, value: one.points[index] ?? '0' }));
  const side = index < axis.buckets.length / 2 ? 'right' : 'left';
  return (
    <Box className={classes.readout} data-side={side} style={{ '--at': `${leftPx}px` }}>
      <strong>{bucketName(axis, start)}</strong>
      {rows.toReversed().map(({ key, colour, label, value }) => (
        <div key={key}>
          <Swatch colour={colour} />
          <span>{label}</span>
          <data value={value}>{unit.format(value)}</data>
        </div>
      ))}
      {rows.length > 1 && (
        <div className={classes.total}>
          <span>Total</span>
          <data>{unit.format(sum(rows.map(({ value }) => value)))}</data>
        </div>
      )}
    </Box>
  );
}

function Bars({ label, height, drawing }: { label: string; height: number; drawing: Drawing }) {
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(drawing);
  const [pointer, setPointer] = useState<Pointer>();

  // New figures are drawn in place; only new series or colours need a new plot.
  const scheme = useComputedColorScheme();
  const look = [scheme, ...drawing.series.map(({ colour }) => colour)].join();
  const plottedLook = useRef(look);

  useEffect(() => {
    latest.current = drawing;
    if (plottedLook.current === look) plot.current?.setData(plotData(drawing));
  }, [drawing, look]);

  useEffect(() => {
    const host = element.current;
    if (!host) return undefined;
    const created = createPlot(host, () => latest.current, setPointer);
    const destroy = keepFitted(created, host);
    plot.current = created;
    plottedLook.current = look;
    return () => {
      destroy();
      plot.current = null;
    };
  }, [look]);

  return (
    <div className={classes.frame}>
      <div
        ref={element}
        className={classes.plot}
        style={{ height }}
        role="img"
        aria-label={`Bar chart: ${label}. The Table button shows its figures.`}
      />
      {pointer && <Readout drawing={drawing} {...pointer} />}
    </div>
  );
}

/** Stacked bars over time, with a legend that hides and shows each series. */
export function TimeChart({
  label,
  height,
  drawing,
}: {
  label: string;
  height: number;
  drawing: Drawing;
}) {
  const [hidden, setHidden] = useState<string[]>([]);
  const shown = drawing.series.filter(({ key }) => !hidden.includes(key));

  function toggle(key: string): void {
    setHidden(hidden.includes(key) ? hidden.filter((other) => other !== key) : [...hidden, key]);
  }

  return (
    <>
      <Bars label={label} height={height} drawing={{ ...drawing, series: shown }} />
      <div className={classes.legend} role="group" aria-label="Series shown">
        {drawing.series.map((series) => (
          <button
            key={series.key}
            type="button"
            aria-pressed={shown.includes(series)}
            onClick={() => toggle(series.key)}
          >
            <Swatch colour={series.colour} />
            {series.label}
          </button>
        ))}
      </div>
    </>
  );
}
