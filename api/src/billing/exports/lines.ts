import type { IssuedDocument } from '../invoices/issued.ts';
import type { ExportTable } from './table.ts';

const COLUMNS = [
  'number',
  'kind',
  'month',
  'issued_on',
  'due_on',
  'voided_on',
  'corrects',
  'tenant',
  'buyer',
  'buyer_country',
  'buyer_vat_id',
  'currency',
  'line',
  'line_kind',
  'usage_month',
  'correction',
  'meter',
  'tier',
  'description',
  'quantity',
  'unit',
  'unit_price',
  'per',
  'amount',
  'tax_rate',
  'document_subtotal',
  'document_tax',
  'document_total',
] as const;

function dayOf(instant: Date | null): string | null {
  return instant?.toISOString().slice(0, 10) ?? null;
}

function documentCells(issued: IssuedDocument) {
  const { buyer, corrects } = issued.document;
  return {
    number: issued.number,
    kind: issued.kind,
    month: issued.month,
    issued_on: dayOf(issued.issued_at),
    due_on: dayOf(issued.due_at),
    voided_on: dayOf(issued.voided_at),
    corrects: corrects.join(' '),
    tenant: issued.tenant_id,
    buyer: buyer.name,
    buyer_country: buyer.country,
    buyer_vat_id: buyer.vatId,
    currency: issued.currency,
  };
}

/** A row for each line. A document's totals are on its first row alone, so their columns sum. */
export const lineTable: ExportTable<(typeof COLUMNS)[number]> = {
  columns: COLUMNS,
  rowsOf(issued) {
    const { lines, subtotal, tax, total } = issued.document;
    const [first, ...others] = lines.map((line) => ({
      line: line.id,
      line_kind: line.kind,
      usage_month: line.month,
      correction: line.correction,
      meter: line.meter,
      tier: line.tier,
      description: line.description,
      quantity: line.quantity,
      unit: line.unit,
      unit_price: line.unitPrice,
      per: line.per,
      amount: line.amount,
      tax_rate: line.taxRate,
    }));
    const totals = { document_subtotal: subtotal, document_tax: tax, document_total: total };
    const rows = [{ ...first, ...totals }, ...others];
    return rows.map((cells) => ({ ...documentCells(issued), ...cells }));
  },
};
