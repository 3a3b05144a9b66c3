/** Totals arrive as decimal strings, which may be too large for a number. */
export type Whole = bigint | number | string;

const SECOND_MS = 1000n;
const MINUTE_MS = 60n * SECOND_MS;
const HOUR_MS = 60n * MINUTE_MS;

const grouped = new Intl.NumberFormat('en');

function toBigInt(value: Whole): bigint {
  return BigInt(typeof value === 'number' ? Math.round(value) : value);
}

export function formatCount(value: Whole): string {
  return grouped.format(toBigInt(value));
}

export function plural(count: Whole, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${toBigInt(count) === 1n ? one : many}`;
}

export function sum(values: Whole[]): bigint {
  return values.reduce<bigint>((total, value) => total + toBigInt(value), 0n);
}

function twoUnits(large: string, small: bigint, smallUnit: string): string {
  return small === 0n ? large : `${large} ${small} ${smallUnit}`;
}

/** Rounds down, so a figure never shows more than was used. */
export function formatDuration(durationMs: Whole): string {
  const ms = toBigInt(durationMs);
  if (ms === 0n) return '0 s';
  if (ms < SECOND_MS) return `${ms} ms`;
  if (ms < MINUTE_MS) return `${Number(ms / 100n) / 10} s`;
  if (ms < HOUR_MS) return twoUnits(`${ms / MINUTE_MS} min`, (ms % MINUTE_MS) / SECOND_MS, 's');

  const hours = `${formatCount(ms / HOUR_MS)} h`;
  return ms < 1000n * HOUR_MS ? twoUnits(hours, (ms % HOUR_MS) / MINUTE_MS, 'min') : hours;
}

export function percentOf(part: Whole, whole: Whole): number {
  const total = toBigInt(whole);
  return total === 0n ? 0 : Number((toBigInt(part) * 1_000_000n) / total) / 10_000;
}

export function formatShare(part: Whole, whole: Whole): string {
  const percent = percentOf(part, whole);
  return percent < 0.1 && toBigInt(part) > 0n ? '<0.1%' : `${percent.toFixed(1)}%`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const inUnit = (size: number, unit: string) => `${Number((bytes / size).toFixed(1))} ${unit}`;
  if (bytes < 1024 ** 2) return inUnit(1024, 'KiB');
  return bytes < 1024 ** 3 ? inUnit(1024 ** 2, 'MiB') : inUnit(1024 ** 3, 'GiB');
}

/** `epoch_started` and `device.enrol` as a reader would write them. */
export function sentenceCase(code: string): string {
  const words = code.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[_.]+/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
}

/** A first guess at an id, from the name being typed. */
export function suggestId(name: string): string {
  const plain = name.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return plain
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 64)
    .replace(/^-|-$/g, '');
}
