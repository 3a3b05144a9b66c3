import { type RawBuilder, sql } from 'kysely';
import { CLOCK_TOLERANCE_MS } from '../rules/limits.ts';
import { daySlices, type Range } from './buckets.ts';

/** A rollup's rows, as `rollup`, each joined to the `slice`s of its day that lie in the range. */
export function slicesOf(table: string, range: Range, now: Date): RawBuilder<unknown> {
  const slices = daySlices(range.buckets, now.getTime() + CLOCK_TOLERANCE_MS);
  // The bounds repeat what the join implies, so that the planner can skip other days' chunks.
  return sql`
    ${sql.table(table)} AS rollup
    JOIN unnest(
      ${slices.map(({ day }) => day)}::date[],
      ${slices.map(({ bucket }) => bucket)}::int[],
      ${slices.map(({ fromHour }) => fromHour)}::int[],
      ${slices.map(({ toHour }) => toHour)}::int[]
    ) AS slice (day, bucket, from_hour, to_hour)
    ON slice.day = rollup.day
      AND rollup.day BETWEEN ${slices.at(0)?.day ?? null}::date AND ${slices.at(-1)?.day ?? null}::date`;
}

/** The sum of an amount over those slices. */
export function sumOf(amount: string): RawBuilder<string> {
  const totals = sql.ref(`rollup.${amount}`);
  return sql`sum(${totals}[slice.to_hour] - coalesce(${totals}[slice.from_hour], 0))`;
}

/** For a `rollup` of ticks: which rows a range has, and their sum over all of it, with no join. */
export function wholeRange(range: Range, now: Date) {
  const slices = daySlices([range], now.getTime() + CLOCK_TOLERANCE_MS);
  const [first, last] = [slices.at(0), slices.at(-1)];
  const [firstDay, lastDay] = [first, last].map(
    (slice) => sql`${sql.lit(slice?.day ?? null)}::date`,
  );
  // Literals, so that the planner sees that two uses of the sum are the same.
  const ticks = sql<string>`sum(
    rollup.ticks[CASE WHEN day = ${lastDay} THEN ${sql.lit(last?.toHour ?? 24)} ELSE 24 END]
    - CASE WHEN day = ${firstDay}
      THEN coalesce(rollup.ticks[${sql.lit(first?.fromHour ?? 0)}], 0) ELSE 0 END)`;
  return { isWithin: sql<boolean>`day BETWEEN ${firstDay} AND ${lastDay}`, ticks };
}

/** Each column equals its value, where it has one. */
export function matching(values: Record<string, string | undefined>): RawBuilder<boolean> {
  const conditions = Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([column, value]) => sql`${sql.ref(column)} = ${value}`);
  return sql`${sql.join([sql`true`, ...conditions], sql` AND `)}`;
}

/** An amount in each bucket of a range. */
export class Points {
  readonly amounts: bigint[];

  constructor(range: Range) {
    this.amounts = range.buckets.map(() => 0n);
  }

  at(bucket: number): bigint {
    return this.amounts[bucket] ?? 0n;
  }

  add(bucket: number, amount: string | bigint): void {
    this.amounts[bucket] = this.at(bucket) + BigInt(amount);
  }

  present(): { total: string; points: string[] } {
    const total = this.amounts.reduce((sum, amount) => sum + amount, 0n);
    return { total: String(total), points: this.amounts.map(String) };
  }
}
