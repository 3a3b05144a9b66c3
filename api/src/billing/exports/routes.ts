import { type InvoiceExportQuery, invoiceExportQuery } from '@sublet/schemas/http/invoice-exports';
import type { Database } from '../../platform/database.ts';
import { sendCsv } from '../../platform/http/csv-download.ts';
import { notFound } from '../../platform/http/problem.ts';
import { type Route, route } from '../../platform/http/route.ts';
import { readIssued } from '../pdf/issued.ts';
import { focusTable } from './focus.ts';
import { lineTable } from './lines.ts';
import { exportRows } from './table.ts';

const download = {
  tag: 'Invoices',
  method: 'get',
  permission: 'invoices.read',
  query: invoiceExportQuery,
  streams: 'text/csv',
} as const;

async function requireTenant(db: Database, id: string, owner: string | null): Promise<void> {
  const found = await db.selectFrom('tenants').select('id').where('id', '=', id).executeTakeFirst();
  if (!found || (owner !== null && owner !== id)) throw notFound('tenant', id);
}

/** Refuses a filter that names nothing of the caller's, while a refusal can still be sent. */
async function fileStem(db: Database, query: InvoiceExportQuery, owner: string | null) {
  if (query.tenant !== undefined) await requireTenant(db, query.tenant, owner);
  if (query.invoice !== undefined) return (await readIssued(db, query.invoice, owner)).number;
  return ['invoices', query.tenant, query.from, query.to].filter(Boolean).join('-');
}

export const exportRoutes: Route[] = [
  route({
    ...download,
    name: 'exportInvoices',
    summary: 'Download invoices and credit notes as CSV, with a row for each line',
    path: '/invoices.csv',
    async handle({ db, query, actor, response }) {
      await sendCsv(response, {
        name: `${await fileStem(db, query, actor.tenantId)}.csv`,
        header: [...lineTable.columns],
        rows: exportRows(db, lineTable, query, actor.tenantId),
      });
    },
  }),

  route({
    ...download,
    name: 'exportInvoicesAsFocus',
    summary: 'Download the documents that are not void as FinOps FOCUS 1.2 cost data',
    path: '/invoices/focus.csv',
    async handle({ db, query, actor, response }) {
      await sendCsv(response, {
        name: `${await fileStem(db, query, actor.tenantId)}-focus.csv`,
        header: [...focusTable.columns],
        rows: exportRows(db, focusTable, query, actor.tenantId),
      });
    },
  }),
];
