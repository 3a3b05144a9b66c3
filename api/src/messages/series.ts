import { DAY_S } from '@sublet/schemas/durations';
import type { MessageSeries, SeriesQuery } from '@sublet/schemas/http/messages';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import type { TenantScope } from '../platform/queries.ts';
import { matchingMessages, requireTask } from './read.ts';

export const MAX_POINTS = 300;

const CLOCK_STEPS_S = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200];

/** A round step, so that points keep their places as values arrive. */
function stepMsFor(spanMs: number): number {
  // The span's ends fall inside steps, which makes one point more.
  const leastS = spanMs / 1000 / (MAX_POINTS - 1);
  return 1000 * (CLOCK_STEPS_S.find((step) => step >= leastS) ?? Math.ceil(leastS / DAY_S) * DAY_S);
}

export async function readSeries(
  db: Database,
  scope: TenantScope,
  task: string,
  query: SeriesQuery,
): Promise<MessageSeries> {
  await requireTask(db, scope, task);
  // As `numeric`, in which no sum overflows.
  const value = sql`(fields -> ${query.field}::text)::numeric`;
  const matching = matchingMessages(db, task, query).where(value, 'is not', null);

  const { first, last } = await matching
    .select([sql<Date | null>`min(at)`.as('first'), sql<Date | null>`max(at)`.as('last')])
    .executeTakeFirstOrThrow();
  if (!first || !last) return { stepMs: stepMsFor(0), points: [] };

  const fromMs = Math.max(first.getTime(), last.getTime() - (query.lastSeconds ?? Infinity) * 1000);
  const stepMs = stepMsFor(last.getTime() - fromMs);
  const rows = await matching
    .where('at', '>=', new Date(fromMs))
    .where('at', '<=', last)
    .select([
      sql<Date>`date_bin(make_interval(secs => ${stepMs / 1000}), at, 'epoch')`.as('start'),
      sql<number>`count(*)::int`.as('count'),
      sql<string>`min(${value})`.as('min'),
      sql<string>`avg(${value})`.as('mean'),
      sql<string>`max(${value})`.as('max'),
    ])
    .groupBy('start')
    .orderBy('start')
    .execute();

  const points = rows.map(({ start, count, min, mean, max }) => ({
    at: start.toISOString(),
    count,
    min: Number(min),
    mean: Number(mean),
    max: Number(max),
  }));
  return { stepMs, points };
}
