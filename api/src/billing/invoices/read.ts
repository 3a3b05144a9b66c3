import type {
  Invoice,
  InvoiceFilter,
  InvoiceQuery,
  InvoiceState,
  InvoiceSummary,
} from '@sublet/schemas/http/invoices';
import { type InferResult, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { readCursor, toPage } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import {
  containing,
  instantOrNull,
  type TenantScope,
  withinScope,
} from '../../platform/queries.ts';
import { disputesOf } from '../disputes/read.ts';
import { creditableAmounts } from './credit-rules.ts';
import { positionKey } from './position.ts';

// PostgreSQL keeps a numeric's digits through sums and products, so `total * 0` is 0.00 in EUR.
const balance = sql<string>`(CASE
  WHEN invoices.kind = 'credit_note' OR invoices.voided_at IS NOT NULL THEN invoices.total * 0
  ELSE invoices.total
    + (SELECT coalesce(sum(note.total), 0) FROM invoices AS note
       WHERE note.credits_id = invoices.id AND note.voided_at IS NULL)
    - (SELECT coalesce(sum(amount), 0) FROM payments WHERE invoice_id = invoices.id)
END)`;

function stateAt(now: Date) {
  return sql<InvoiceState>`(CASE
    WHEN invoices.voided_at IS NOT NULL THEN 'void'
    WHEN invoices.kind = 'credit_note' THEN 'issued'
    WHEN ${balance} <= 0 THEN 'paid'
    WHEN invoices.due_at + interval '24 hours' <= ${now} THEN 'overdue'
    ELSE 'open'
  END)`;
}

/** Invoices and credit notes in no order, without their documents: select `invoices.document` too. */
export function selectInvoices(db: Database, scope: TenantScope, filter: InvoiceFilter, now: Date) {
  let matching = db
    .selectFrom('invoices')
    .innerJoin('tenants', 'tenants.id', 'invoices.tenant_id')
    .leftJoin('invoices as credited', 'credited.id', 'invoices.credits_id')
    .select([
      'invoices.id',
      'invoices.position',
      'invoices.kind',
      'invoices.number',
      'invoices.tenant_id',
      'tenants.name as tenant_name',
      'invoices.month',
      'invoices.currency',
      'invoices.issued_at',
      'invoices.due_at',
      'invoices.subtotal',
      'invoices.total',
      'invoices.voided_at',
      'invoices.void_reason',
      'invoices.credits_id',
      'credited.number as credits_number',
      balance.as('balance'),
      stateAt(now).as('state'),
      sql<number>`(
        SELECT count(*)::int FROM disputes WHERE invoice_id = invoices.id AND answered_at IS NULL
      )`.as('open_disputes'),
    ])
    .where(withinScope('invoices.tenant_id', scope));

  if (filter.tenant) matching = matching.where('invoices.tenant_id', '=', filter.tenant);
  if (filter.month) matching = matching.where('invoices.month', '=', filter.month);
  if (filter.kind) matching = matching.where('invoices.kind', '=', filter.kind);
  if (filter.state) matching = matching.where(stateAt(now), '=', filter.state);
  if (filter.search) {
    matching = matching.where('invoices.number', 'ilike', containing(filter.search));
  }
  return matching;
}

export type InvoiceRow = InferResult<ReturnType<typeof selectInvoices>>[number];

export function summaryOf(row: InvoiceRow): InvoiceSummary {
  const { credits_id, credits_number } = row;
  return {
    id: row.id,
    kind: row.kind,
    number: row.number,
    tenant: row.tenant_id,
    tenantName: row.tenant_name,
    month: row.month,
    currency: row.currency,
    issuedAt: row.issued_at.toISOString(),
    dueOn: row.due_at?.toISOString().slice(0, 10) ?? null,
    subtotal: row.subtotal,
    total: row.total,
    balance: row.balance,
    state: row.state,
    openDisputes: row.open_disputes,
    credits: credits_id && credits_number ? { id: credits_id, number: credits_number } : null,
    voidedAt: instantOrNull(row.voided_at),
    voidReason: row.void_reason,
  };
}

export async function listInvoices(
  db: Database,
  scope: TenantScope,
  query: InvoiceQuery,
  now: Date,
) {
  let matching = selectInvoices(db, scope, query, now);
  const before = readCursor(query.cursor, positionKey);
  if (before) matching = matching.where('invoices.position', '<', before);

  const rows = await matching
    .orderBy('invoices.position', 'desc')
    .limit(query.limit + 1)
    .execute();
  return toPage(rows, query.limit, { keyOf: (row) => row.position, present: summaryOf });
}

async function paymentsOf(db: Database, invoiceId: string) {
  const rows = await db
    .selectFrom('payments')
    .select(['id', 'amount', 'reference', 'recorded_at'])
    .select(sql<string>`to_char(paid_on, 'YYYY-MM-DD')`.as('paidOn'))
    .where('invoice_id', '=', invoiceId)
    .orderBy('paid_on')
    .orderBy('recorded_at')
    .execute();
  return rows.map(({ recorded_at, ...rest }) => ({
    ...rest,
    recordedAt: recorded_at.toISOString(),
  }));
}

export async function readInvoice(
  db: Database,
  scope: TenantScope,
  id: string,
  now: Date,
): Promise<Invoice> {
  const withDocuments = selectInvoices(db, scope, {}, now).select('invoices.document');
  const row = await withDocuments.where('invoices.id', '=', id).executeTakeFirst();
  if (!row) throw notFound('invoice', id);

  const notes = await withDocuments
    .where('invoices.credits_id', '=', id)
    .orderBy('invoices.position')
    .execute();
  const credits = notes.filter((note) => !note.voided_at).map((note) => note.document);
  const canBeCredited = row.kind === 'invoice' && !row.voided_at;
  return {
    ...summaryOf(row),
    document: row.document,
    payments: await paymentsOf(db, id),
    creditNotes: notes.map(summaryOf),
    disputes: await disputesOf(db, id),
    creditable: canBeCredited ? creditableAmounts(row.document, credits, row.currency) : {},
  };
}
