import type { BillLine } from '@sublet/schemas/http/bills';
import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { isTaskInScope } from '../../platform/queries.ts';
import { correctionId } from '../rules/corrections.ts';
import { isTickLine } from '../rules/rating.ts';
import { dayInMonths } from './measures.ts';

type Rows = RawBuilder<unknown>;

/** A way to split the ticks behind a line. Its rows have task_id, device_id, ticks and its own. */
interface Split {
  counted: (tenantId: string, line: BillLine) => Rows;
  frozen: (which: Rows, sign: 1 | -1) => Rows;
}

/** As an array, so that an index on the task is used. */
function isTaskOf(tenantId: string): Rows {
  return sql`task_id = ANY(ARRAY(SELECT id FROM tasks WHERE tenant_id = ${tenantId}))`;
}

const BY_DAY: Split = {
  // Retention moves old days from the first table to the second.
  counted: (tenantId, { month, tier }) => sql`
    SELECT task_id, device_id, date_part('day', day)::smallint AS day, ticks[24] AS ticks
    FROM usage_by_device
    WHERE ${isTaskOf(tenantId)} AND tier_id = ${tier} AND ${dayInMonths(month, month)}
    UNION ALL
    SELECT task_id, device_id, daily.day, daily.ticks
    FROM usage_archived, unnest(days, usage_archived.ticks) AS daily (day, ticks)
    WHERE ${isTaskInScope(tenantId)} AND tier_id = ${tier} AND month = ${`${month}-01`}::date`,
  frozen: (which, sign) => sql`
    SELECT task_id, device_id, unnest(days) AS day, ${sql.lit(sign)} * unnest(ticks) AS ticks
    FROM invoice_ticks JOIN invoices ON invoices.id = invoice_id
    WHERE ${which}`,
};

const BY_EPOCH: Split = {
  counted: (tenantId, { month, tier }) => sql`
    SELECT task_id, device_id, tier_id, epoch, seq, ticks FROM usage_by_epoch
    WHERE ${isTaskOf(tenantId)} AND tier_id = ${tier} AND month = ${`${month}-01`}::date`,
  frozen: (which, sign) => sql`
    SELECT task_id, device_id, tier_id, epoch, seq, ${sql.lit(sign)} * ticks AS ticks
    FROM invoice_epochs JOIN invoices ON invoices.id = invoice_id
    WHERE ${which}`,
};

function lessBilled(tenantId: string, line: BillLine, split: Split): Rows {
  const corrections = [correctionId(line, 'late'), correctionId(line, 'already_billed')];
  const which = sql`
    tenant_id = ${tenantId} AND voided_at IS NULL
    AND (line_id = ANY(${corrections}) OR (month = ${line.month} AND line_id = ${line.charge}))`;
  return split.frozen(which, -1);
}

export function ticksOfDraftLine(tenantId: string, line: BillLine, split = BY_DAY): Rows {
  switch (line.correction) {
    case null:
      return split.counted(tenantId, line);
    case 'late':
      return sql`${split.counted(tenantId, line)} UNION ALL ${lessBilled(tenantId, line, split)}`;
    case 'already_billed':
      return lessBilled(tenantId, line, split);
  }
}

/** With only task_id and ticks, for which a month's own line needs no device's rows. */
export function ticksOfDraftLineByTask(tenantId: string, line: BillLine): Rows {
  if (line.correction !== null) return ticksOfDraftLine(tenantId, line);
  return sql`
    SELECT task_id, ticks[24] AS ticks FROM usage_by_fleet
    WHERE ${isTaskInScope(tenantId)} AND tier_id = ${line.tier}
      AND ${dayInMonths(line.month, line.month)}`;
}

export function ticksOfIssuedLine(invoiceId: string, line: BillLine): Rows {
  return BY_DAY.frozen(sql`invoice_id = ${invoiceId} AND line_id = ${line.id}`, 1);
}

/** Stores the ticks behind a new invoice's lines, in the snapshot from which it was rated. */
export async function freezeTicks(
  db: Database,
  invoice: { id: string; tenantId: string; lines: BillLine[] },
): Promise<void> {
  const lines = invoice.lines.filter(isTickLine);
  if (lines.length === 0) return;

  // All in one statement, so that no line takes another line of this invoice as billed before.
  function ticksOfAll(split: Split): Rows {
    const ofLines = lines.map(
      (line) => sql`
        SELECT ${line.id}::text AS line_id, *
        FROM (${ticksOfDraftLine(invoice.tenantId, line, split)}) AS behind`,
    );
    return sql`(${sql.join(ofLines, sql` UNION ALL `)}) AS all_lines`;
  }

  await sql`
    INSERT INTO invoice_ticks (invoice_id, line_id, task_id, device_id, days, ticks)
    SELECT ${invoice.id}, line_id, task_id, device_id, array_agg(day), array_agg(ticks)
    FROM (
      SELECT line_id, task_id, device_id, day, sum(ticks)::bigint AS ticks
      FROM ${ticksOfAll(BY_DAY)} GROUP BY 1, 2, 3, 4 HAVING sum(ticks) <> 0
    ) AS daily
    GROUP BY line_id, task_id, device_id`.execute(db);

  await sql`
    INSERT INTO invoice_epochs (invoice_id, device_id, epoch, task_id, tier_id, line_id, ticks, seq)
    SELECT ${invoice.id}, device_id, epoch, task_id, tier_id, line_id, sum(ticks), max(seq)
    FROM ${ticksOfAll(BY_EPOCH)}
    GROUP BY device_id, epoch, task_id, tier_id, line_id HAVING sum(ticks) <> 0`.execute(db);
}
