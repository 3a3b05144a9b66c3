// Mid tones that hold up on both backgrounds, ordered so that neighbours differ. None is the red of a fault.
const SERIES = [
  '#5b6ee8',
  '#1fa598',
  '#e39a2b',
  '#c563b4',
  '#4aa8e0',
  '#86a832',
  '#9068d8',
  '#d9764f',
  '#2f7f96',
  '#b08d6a',
  '#e084a0',
  '#4f8f5b',
] as const;

export const neutralColours = { others: '#77808f', idle: '#8b94a3a6', asleep: '#8b94a340' };

export function seriesColour(index: number): string {
  return SERIES[index % SERIES.length] ?? SERIES[0];
}

/** `colourIndex` counts from 1. */
export function tenantColour(colourIndex: number): string {
  return seriesColour(colourIndex - 1);
}
