import type { BillLine } from '@sublet/schemas/http/bills';
import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { isTaskInScope } from '../../platform/queries.ts';
import { correctionId } from '../rules/corrections.ts';
import { dayInMonths } from './measures.ts';

// Each query here gives the ticks behind a line, as rows of task_id, device_id, day and ticks.

/** Retention moves old days from the first table to the second. */
function counted(tenantId: string, { month, tier }: BillLine): RawBuilder<unknown> {
  return sql`
    SELECT task_id, device_id, date_part('day', day)::smallint AS day, ticks[24] AS ticks
    FROM usage_by_device
    WHERE task_id = ANY(ARRAY(SELECT id FROM tasks WHERE tenant_id = ${tenantId}))
      AND tier_id = ${tier} AND ${dayInMonths(month, month)}
    UNION ALL
    SELECT task_id, device_id, daily.day, daily.ticks
    FROM usage_archived, unnest(days, usage_archived.ticks) AS daily (day, ticks)
    WHERE ${isTaskInScope(tenantId)} AND tier_id = ${tier} AND month = ${`${month}-01`}::date`;
}

function frozen(which: RawBuilder<unknown>, sign: 1 | -1): RawBuilder<unknown> {
  return sql`
    SELECT task_id, device_id, unnest(days) AS day, ${sql.lit(sign)} * unnest(ticks) AS ticks
    FROM invoice_ticks JOIN invoices ON invoices.id = invoice_id
    WHERE ${which}`;
}

function lessBilled(tenantId: string, line: BillLine): RawBuilder<unknown> {
  const corrections = [correctionId(line, 'late'), correctionId(line, 'already_billed')];
  const which = sql`
    tenant_id = ${tenantId} AND voided_at IS NULL
    AND (line_id = ANY(${corrections}) OR (month = ${line.month} AND line_id = ${line.charge}))`;
  return frozen(which, -1);
}

export function ticksOfDraftLine(tenantId: string, line: BillLine): RawBuilder<unknown> {
  switch (line.correction) {
    case null:
      return counted(tenantId, line);
    case 'late':
      return sql`${counted(tenantId, line)} UNION ALL ${lessBilled(tenantId, line)}`;
    case 'already_billed':
      return lessBilled(tenantId, line);
  }
}

/** With only task_id and ticks, for which a month's own line needs no device's rows. */
export function ticksOfDraftLineByTask(tenantId: string, line: BillLine): RawBuilder<unknown> {
  if (line.correction !== null) return ticksOfDraftLine(tenantId, line);
  return sql`
    SELECT task_id, ticks[24] AS ticks FROM usage_by_fleet
    WHERE ${isTaskInScope(tenantId)} AND tier_id = ${line.tier}
      AND ${dayInMonths(line.month, line.month)}`;
}

export function ticksOfIssuedLine(invoiceId: string, line: BillLine): RawBuilder<unknown> {
  return frozen(sql`invoice_id = ${invoiceId} AND line_id = ${line.id}`, 1);
}

/** Stores the ticks behind a new invoice's lines, in the snapshot from which it was rated. */
export async function freezeTicks(
  db: Database,
  invoice: { id: string; tenantId: string; lines: BillLine[] },
): Promise<void> {
  const lines = invoice.lines.filter(({ kind, meter }) => kind === 'usage' && meter === 'ticks');
  if (lines.length === 0) return;

  // In one statement, so that no line takes another line of this invoice as billed before.
  const ofLines = lines.map(
    (line) =>
      sql`SELECT ${line.id}::text AS line_id, * FROM (${ticksOfDraftLine(invoice.tenantId, line)}) AS behind`,
  );
  await sql`
    INSERT INTO invoice_ticks (invoice_id, line_id, task_id, device_id, days, ticks)
    SELECT ${invoice.id}, line_id, task_id, device_id, array_agg(day), array_agg(ticks)
    FROM (
      SELECT line_id, task_id, device_id, day, sum(ticks)::bigint AS ticks
      FROM (${sql.join(ofLines, sql` UNION ALL `)}) AS all_lines
      GROUP BY 1, 2, 3, 4 HAVING sum(ticks) <> 0
    ) AS daily
    GROUP BY line_id, task_id, device_id`.execute(db);
}
