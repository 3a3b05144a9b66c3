import { DAY_MS } from '@sublet/schemas/durations';
import type { UsageHold } from '@sublet/schemas/http/system';
import { sql } from 'kysely';
import { isoDay } from '../../metering/usage/buckets.ts';
import type { Database } from '../../platform/database.ts';

/** The first UTC day whose usage by the hour must stay: by age, or because its month is unsettled. */
export async function usageCutoff(db: Database, keptDays: number, now: Date) {
  const byAge = isoDay(now.getTime() - keptDays * DAY_MS);
  const { rows } = await sql<UsageHold>`
    WITH used AS (
      SELECT DISTINCT tenant_id, to_char(day, 'YYYY-MM') AS month
      FROM usage_by_fleet JOIN tasks ON tasks.id = task_id
      WHERE day < ${byAge}::date AND ticks[24] > 0
    ),
    unsettled (cause, tenant, month) AS (
      SELECT 'not_invoiced', tenant_id, month FROM used
      WHERE NOT EXISTS (
        SELECT FROM invoices
        WHERE invoices.tenant_id = used.tenant_id AND invoices.month::text = used.month
          AND credits_id IS NULL AND voided_at IS NULL
      )
      UNION ALL
      -- A correction's line is about an earlier month than its invoice.
      SELECT 'disputed', tenant_id, line ->> 'month'
      FROM disputes JOIN invoices ON invoices.id = invoice_id,
        jsonb_array_elements(document -> 'lines') AS line
      WHERE answered_at IS NULL AND voided_at IS NULL AND line ->> 'id' = line_id
    )
    SELECT * FROM unsettled WHERE (month || '-01')::date < ${byAge}::date
    ORDER BY month, tenant LIMIT 1`.execute(db);

  const heldBy = rows[0] ?? null;
  return { day: heldBy ? `${heldBy.month}-01` : byAge, heldBy };
}
