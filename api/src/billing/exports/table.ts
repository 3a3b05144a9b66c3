import type { InvoiceExportQuery } from '@sublet/schemas/http/invoice-exports';
import type { Database } from '../../platform/database.ts';
import type { CsvRow } from '../../platform/http/csv-download.ts';
import type { TenantScope } from '../../platform/queries.ts';
import { type IssuedDocument, selectIssued } from '../invoices/issued.ts';

const DOCUMENTS_PER_QUERY = 100;

/** A file's shape. Naming each cell keeps the header and the rows from drifting apart. */
export interface ExportTable<Column extends string> {
  columns: readonly Column[];
  rowsOf: (issued: IssuedDocument) => Partial<Record<Column, string | null>>[];
}

/** In order of issue, a batch at a time, so that a slow reader holds no connection. */
async function* documentsMatching(db: Database, filter: InvoiceExportQuery, scope: TenantScope) {
  let query = selectIssued(db, scope).select('position');
  if (filter.tenant !== undefined) query = query.where('tenant_id', '=', filter.tenant);
  if (filter.invoice !== undefined) query = query.where('id', '=', filter.invoice);
  if (filter.from !== undefined) query = query.where('month', '>=', filter.from);
  if (filter.to !== undefined) query = query.where('month', '<=', filter.to);

  let after: string | undefined = '0';
  while (after !== undefined) {
    const batch: (IssuedDocument & { position: string })[] = await query
      .where('position', '>', after)
      .orderBy('position')
      .limit(DOCUMENTS_PER_QUERY)
      .execute();
    yield* batch;
    after = batch.at(DOCUMENTS_PER_QUERY - 1)?.position;
  }
}

export async function* exportRows<Column extends string>(
  db: Database,
  { columns, rowsOf }: ExportTable<Column>,
  filter: InvoiceExportQuery,
  scope: TenantScope,
): AsyncGenerator<CsvRow> {
  for await (const issued of documentsMatching(db, filter, scope)) {
    yield* rowsOf(issued).map((cells) => columns.map((column) => cells[column] ?? null));
  }
}
