import {
  EVIDENCE_FORMAT,
  type EvidenceHead,
  MAX_UNACCOUNTED_ROWS,
  type UnaccountedRow,
} from '@sublet/schemas/evidence';
import { sql } from 'kysely';
import { selectInvoices, summaryOf } from '../billing/invoices/read.ts';
import type { Database } from '../platform/database.ts';
import { notFound, Problem } from '../platform/http/problem.ts';
import type { TenantScope } from '../platform/queries.ts';
import { planPages, type UsagePages } from './rows.ts';

/** Where the breakdown that the tenant sees, by day, is not the one by epoch. */
async function readUnaccounted(db: Database, invoiceId: string): Promise<UnaccountedRow[]> {
  const { rows } = await sql<UnaccountedRow>`
    SELECT line_id AS line, task_id AS task, device_id AS device, sum(ticks)::text AS ticks
    FROM (
      SELECT line_id, task_id, device_id, (SELECT sum(daily) FROM unnest(ticks) AS daily) AS ticks
      FROM invoice_ticks WHERE invoice_id = ${invoiceId}
      UNION ALL
      SELECT line_id, task_id, device_id, -ticks FROM invoice_epochs WHERE invoice_id = ${invoiceId}
    ) AS both_ways
    GROUP BY 1, 2, 3 HAVING sum(ticks) <> 0
    ORDER BY abs(sum(ticks)) DESC, 1, 2, 3 LIMIT ${MAX_UNACCOUNTED_ROWS}`.execute(db);
  return rows;
}

/** The part of an invoice's evidence that does not grow with its devices, and pages for the rest. */
export async function openEvidence(
  db: Database,
  scope: TenantScope,
  id: string,
  { authorityPem, now }: { authorityPem: string; now: Date },
): Promise<{ head: EvidenceHead; pages: UsagePages }> {
  const row = await selectInvoices(db, scope, {}, now)
    .select(['invoices.document', 'invoices.rating', 'invoices.basis'])
    .where('invoices.id', '=', id)
    .executeTakeFirst();
  if (!row) throw notFound('invoice', id);

  const { kind, number, tenant, month, currency, issuedAt, dueOn, voidedAt, voidReason } =
    summaryOf(row);
  if (!row.rating) {
    const credited = row.credits_number ?? 'its invoice';
    throw new Problem(409, `${number} bills no usage. See the evidence for ${credited}.`);
  }
  const facts = { id: row.id, kind, number, tenant, month, currency, issuedAt, dueOn };
  const invoice = { ...facts, voidedAt, voidReason, ...row.document };
  // First, as it refuses an invoice that is too large.
  const pages = await planPages(db, { invoice, basis: row.basis });
  const head: EvidenceHead = {
    format: EVIDENCE_FORMAT,
    madeAt: now.toISOString(),
    invoice,
    rating: row.rating,
    basis: row.basis,
    unaccounted: await readUnaccounted(db, id),
    authority: authorityPem,
  };
  return { head, pages };
}
