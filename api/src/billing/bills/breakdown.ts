import { DAY_MS } from '@sublet/schemas/durations';
import type { BillLine, Breakdown, BreakdownQuery } from '@sublet/schemas/http/bills';
import type { ReservationMeter } from '@sublet/schemas/http/prices';
import { minorDigits } from '@sublet/schemas/money';
import { endOfMonth, startOfMonth } from '@sublet/schemas/months';
import { type RawBuilder, sql } from 'kysely';
import { z } from 'zod';
import { isoDay } from '../../metering/usage/buckets.ts';
import { matching } from '../../metering/usage/rollup-query.ts';
import type { Database } from '../../platform/database.ts';
import { readCursor, toPage } from '../../platform/http/paging.ts';
import { invalidField, notFound } from '../../platform/http/problem.ts';
import { type Exact, exact } from '../../pricing/rules/exact.ts';
import { type Share, split } from '../rules/shares.ts';
import { ticksOfDraftLine, ticksOfDraftLineByTask, ticksOfIssuedLine } from './line-ticks.ts';
import { type Period, periodOf, reservedIn, sumReserved } from './reservations.ts';

/** A draft or an issued document. */
export interface Billed {
  tenantId: string;
  currency: string;
  lines: BillLine[];
  invoiceId: string | undefined;
}

type Level = Breakdown['by'];

function daysOf(month: string): Period[] {
  const days: Period[] = [];
  for (let ms = startOfMonth(month).getTime(); ms < endOfMonth(month).getTime(); ms += DAY_MS) {
    days.push({ name: isoDay(ms), from: new Date(ms), to: new Date(ms + DAY_MS) });
  }
  return days;
}

interface Source {
  rows: RawBuilder<unknown>;
  day: RawBuilder<unknown>;
  weight: RawBuilder<string>;
}

function ticksSource({ tenantId, invoiceId }: Billed, line: BillLine, level: Level): Source {
  const ofDraft = level === 'task' ? ticksOfDraftLineByTask : ticksOfDraftLine;
  const rows = invoiceId ? ticksOfIssuedLine(invoiceId, line) : ofDraft(tenantId, line);
  return {
    rows: sql`(${rows}) AS behind`,
    day: sql`${line.month}::text || to_char(day, '-FM00')`,
    weight: sql`sum(ticks)`,
  };
}

/** Placements in an invoiced month never change, so an invoice needs no copy of them. */
function reservedSource(meter: ReservationMeter, periods: Period[], tenantId: string, now: Date) {
  return { rows: reservedIn(periods, tenantId, now), day: sql`period`, weight: sumReserved(meter) };
}

async function readWeights(
  db: Database,
  { rows, day, weight }: Source,
  level: Level,
  within: Record<string, string | undefined>,
): Promise<Map<string, Exact>> {
  const key = level === 'day' ? day : sql.ref(`${level}_id`);
  const result = await sql<{ key: string; weight: string }>`
    SELECT ${key} AS key, ${weight} AS weight FROM ${rows}
    WHERE ${matching(within)} GROUP BY 1 HAVING ${weight} <> 0`.execute(db);
  return new Map(result.rows.map((row) => [row.key, exact(BigInt(row.weight))]));
}

function pick(shares: Share[], level: Level, key: string): Share {
  const share = shares.find((candidate) => candidate.key === key);
  if (!share) throw notFound(`${level} on this line named`, key);
  return share;
}

function largestFirst(shares: Share[]): Share[] {
  return shares
    .map((share) => ({ share, size: exact(share.quantity).abs() }))
    .sort((a, b) => b.size.compare(a.size))
    .map(({ share }) => share);
}

function present(by: Level, whole: Omit<Share, 'key'>, shares: Share[], query: BreakdownQuery) {
  const sorted = by === 'day' ? shares : largestFirst(shares);
  const offset = readCursor(query.cursor, z.int().min(0)) ?? 0;
  const page = toPage(sorted.slice(offset, offset + query.limit + 1), query.limit, {
    keyOf: () => offset + query.limit,
    present: (share) => share,
  });
  return { by, quantity: whole.quantity, amount: whole.amount, count: shares.length, ...page };
}

/** A line by task, one task's share by device, or one device's share by day. */
export async function readBreakdown(
  db: Database,
  billed: Billed,
  query: BreakdownQuery,
  now: Date,
): Promise<Breakdown> {
  const { task, device } = query;
  if (device !== undefined && task === undefined) {
    throw invalidField('task', 'is needed with device');
  }
  const line = billed.lines.find(({ id }) => id === query.line);
  if (!line) throw notFound('line', query.line);
  const { meter, month } = line;
  if (line.kind !== 'usage' || meter === null) {
    throw invalidField('line', 'belongs to no task, and so has no breakdown');
  }

  const sharesOf = async (whole: Omit<Share, 'key'>, level: Level, within = {}) => {
    const periods = level === 'day' ? daysOf(month) : [periodOf(month)];
    const source =
      meter === 'ticks'
        ? ticksSource(billed, line, level)
        : reservedSource(meter, periods, billed.tenantId, now);
    return split(whole, await readWeights(db, source, level, within), minorDigits(billed.currency));
  };

  const tasks = await sharesOf(line, 'task');
  if (task === undefined) return present('task', line, tasks, query);

  const ofTask = pick(tasks, 'task', task);
  const devices = await sharesOf(ofTask, 'device', { task_id: task });
  if (device === undefined) return present('device', ofTask, devices, query);

  const ofDevice = pick(devices, 'device', device);
  const days = await sharesOf(ofDevice, 'day', { task_id: task, device_id: device });
  return present('day', ofDevice, days, query);
}
