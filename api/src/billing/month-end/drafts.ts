import type { Draft as ListedDraft, DraftsQuery } from '@sublet/schemas/http/month-end';
import { id } from '@sublet/schemas/ids';
import { sql } from 'kysely';
import { type Database, inSnapshot } from '../../platform/database.ts';
import { readCursor, toPage } from '../../platform/http/paging.ts';
import type { TenantScope } from '../../platform/queries.ts';
import { readAllBooks, standingInvoices } from '../bills/books.ts';
import { draftBill } from '../rules/draft.ts';
import { type OpenDraft, readWarnings } from './warnings.ts';

/** The tenants that have something to be invoiced for in the month, and are not yet. */
export async function readOpenDrafts(
  db: Database,
  scope: TenantScope,
  month: string,
  now: Date,
): Promise<OpenDraft[]> {
  const all = await inSnapshot(db, (snapshot) => readAllBooks(snapshot, scope, month, now));
  return all
    .filter(({ issued }) => !issued.some((invoice) => invoice.month === month))
    .map((books) => ({ account: books.account, draft: draftBill(books, month, now) }))
    .filter(({ draft }) => draft.statement.lines.length + draft.unpricedTiers.length > 0);
}

function presentOpen({ account, draft: { statement, corrects } }: OpenDraft): ListedDraft {
  return {
    tenant: account.id,
    tenantName: account.name,
    currency: account.currency,
    subtotal: statement.subtotal,
    total: statement.total,
    hasCorrections: corrects.length > 0,
    warnings: [],
    invoice: null,
  };
}

async function readInvoiced(
  db: Database,
  scope: TenantScope,
  month: string,
): Promise<ListedDraft[]> {
  const rows = await standingInvoices(db, scope)
    .innerJoin('tenants', 'tenants.id', 'tenant_id')
    .select(['tenant_id as tenant', 'name as tenantName', 'invoices.currency', 'subtotal', 'total'])
    .select(['invoices.id', 'number'])
    .select(sql<boolean>`document -> 'corrects' <> '[]'`.as('hasCorrections'))
    .where('month', '=', month)
    .execute();
  return rows.map(({ id, number, ...row }) => ({
    ...row,
    warnings: [],
    invoice: { id, number, total: row.total },
  }));
}

export async function listDrafts(db: Database, query: DraftsQuery, now: Date) {
  const { month, limit, tenant: scope = null } = query;
  const drafts = await readOpenDrafts(db, scope, month, now);
  const invoiced = await readInvoiced(db, scope, month);
  // One may have been finalised between the two reads.
  const invoicedIds = new Set(invoiced.map(({ tenant }) => tenant));
  const open = drafts.filter(({ account }) => !invoicedIds.has(account.id));

  const after = readCursor(query.cursor, id) ?? '';
  const rows = [...open.map(presentOpen), ...invoiced]
    .filter(({ tenant }) => tenant > after)
    .sort((a, b) => (a.tenant < b.tenant ? -1 : 1));
  const page = toPage(rows, limit, { keyOf: ({ tenant }) => tenant, present: (row) => row });

  const listed = new Set(page.items.map(({ tenant }) => tenant));
  const listedOpen = open.filter(({ account }) => listed.has(account.id));
  const warningsOf = await readWarnings(db, month, listedOpen);
  for (const item of page.items) item.warnings = warningsOf.get(item.tenant) ?? [];
  return { ...page, open: open.length, invoiced: invoiced.length };
}
