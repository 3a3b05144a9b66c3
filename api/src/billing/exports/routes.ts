import { type InvoiceExportQuery, invoiceExportQuery } from '@sublet/schemas/http/invoice-exports';
import { getTenant } from '../../fleet/tenants/tenants.ts';
import type { Database } from '../../platform/database.ts';
import { sendCsv } from '../../platform/http/csv-download.ts';
import { type Route, route } from '../../platform/http/route.ts';
import type { TenantScope } from '../../platform/queries.ts';
import { readIssued } from '../invoices/issued.ts';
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

/** Refuses a filter that names nothing of the caller's, while a refusal can still be sent. */
async function fileStem(db: Database, query: InvoiceExportQuery, scope: TenantScope) {
  if (query.tenant !== undefined) await getTenant(db, scope, query.tenant);
  if (query.invoice !== undefined) return (await readIssued(db, query.invoice, scope)).number;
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
        tenantId: actor.tenantId,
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
        isForPrograms: true,
        rows: exportRows(db, focusTable, query, actor.tenantId),
        tenantId: actor.tenantId,
      });
    },
  }),
];
