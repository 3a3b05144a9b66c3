import { monthInWords } from '@sublet/schemas/months';
import { type RawBuilder, sql, type SqlBool } from 'kysely';
import type { Database } from '../platform/database.ts';
import { conflict } from '../platform/http/problem.ts';

type Whose = { tenant: string } | { plan: string };

/** The latest month that one of these invoices closes. A void one closes nothing. */
export function lastMonthAmong(invoices: RawBuilder<SqlBool>) {
  return sql<string | null>`(
    SELECT max(month) FROM invoices
    WHERE voided_at IS NULL AND credits_id IS NULL AND ${invoices}
  )`;
}

export async function lastInvoicedMonth(db: Database, whose: Whose): Promise<string | null> {
  const invoices: RawBuilder<SqlBool> =
    'tenant' in whose ? sql`tenant_id = ${whose.tenant}` : sql`plan_id = ${whose.plan}`;
  const { month } = await db
    .selectNoFrom(lastMonthAmong(invoices).as('month'))
    .executeTakeFirstOrThrow();
  return month;
}

/** What starts in a month runs on through the later ones, so none of them may be invoiced. */
export async function requireUninvoicedFrom(
  db: Database,
  whose: Whose,
  month: string,
  field: string,
) {
  const last = await lastInvoicedMonth(db, whose);
  if (last === null || month > last) return;

  const owner = 'tenant' in whose ? `for tenant "${whose.tenant}"` : `under plan "${whose.plan}"`;
  throw conflict(field, `must be after ${monthInWords(last)}, which is invoiced ${owner}`);
}
