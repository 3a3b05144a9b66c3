import type { BillLine, TaxGroup } from '@sublet/schemas/http/bills';
import { endOfMonth, monthOf, startOfMonth } from '@sublet/schemas/months';
import { exact, writeRounded } from '../../pricing/rules/exact.ts';
import type { IssuedDocument } from '../invoices/issued.ts';
import type { ExportTable } from './table.ts';

/** Of FinOps FOCUS 1.2: the mandatory columns, those that apply here, and then our own. */
const COLUMNS = [
  'BilledCost',
  'BillingAccountId',
  'BillingAccountName',
  'BillingCurrency',
  'BillingPeriodEnd',
  'BillingPeriodStart',
  'ChargeCategory',
  'ChargeClass',
  'ChargeDescription',
  'ChargeFrequency',
  'ChargePeriodEnd',
  'ChargePeriodStart',
  'ConsumedQuantity',
  'ConsumedUnit',
  'ContractedCost',
  'EffectiveCost',
  'InvoiceId',
  'InvoiceIssuerName',
  'ListCost',
  'PricingQuantity',
  'PricingUnit',
  'ProviderName',
  'PublisherName',
  'ServiceCategory',
  'ServiceName',
  'SkuId',
  'SkuMeter',
  'x_Tier',
  'x_UnitPrice',
  'x_TaxRate',
] as const;

type Cells = Partial<Record<(typeof COLUMNS)[number], string | null>>;

const SERVICE_NAME = 'Sublet';
const PRICING_DIGITS = 18;

const CHARGES: Record<BillLine['kind'], Cells> = {
  usage: { ChargeCategory: 'Usage', ChargeFrequency: 'Usage-Based' },
  fee: { ChargeCategory: 'Purchase', ChargeFrequency: 'Recurring' },
  minimum: { ChargeCategory: 'Adjustment', ChargeFrequency: 'One-Time' },
  maximum: { ChargeCategory: 'Adjustment', ChargeFrequency: 'One-Time' },
  credit: { ChargeCategory: 'Credit', ChargeFrequency: 'One-Time' },
};

function timeOf(instant: Date): string {
  return instant.toISOString().replace('.000Z', 'Z');
}

/** No discount or prepayment exists, so the four costs agree. */
function costCells(amount: string): Cells {
  return { BilledCost: amount, ContractedCost: amount, EffectiveCost: amount, ListCost: amount };
}

function isCorrection(line: BillLine): boolean {
  return line.correction === 'late' || line.kind === 'credit';
}

/** When the lines were incurred, and whether they only correct periods invoiced before. */
function periodCells(lines: BillLine[], fallback: string): Cells {
  const months = lines.map(({ month }) => month).sort();
  return {
    ChargeClass: lines.every(isCorrection) ? 'Correction' : null,
    ChargePeriodStart: timeOf(startOfMonth(months.at(0) ?? fallback)),
    ChargePeriodEnd: timeOf(endOfMonth(months.at(-1) ?? fallback)),
  };
}

/** FOCUS counts in the blocks that are priced, such as "1000000 Ticks", if those are whole. */
function usageCells({ quantity, unit, per, unitPrice }: BillLine): Cells {
  const name = (unit ?? 'units').replaceAll(/\b[a-z]/g, (letter) => letter.toUpperCase());
  const isWhole = /^\d+$/.test(per);
  const block = isWhole ? per : '1';
  const blocks = writeRounded(exact(quantity).div(block), PRICING_DIGITS).replace(/\.?0+$/, '');
  return {
    ConsumedQuantity: quantity,
    ConsumedUnit: name,
    PricingQuantity: blocks,
    PricingUnit: block === '1' ? name : `${block} ${name}`,
    x_UnitPrice: isWhole ? unitPrice : null,
  };
}

function lineCells(line: BillLine): Cells {
  const isSold = line.kind === 'usage' || line.kind === 'fee';
  return {
    ...CHARGES[line.kind],
    ...costCells(line.amount),
    ...periodCells([line], line.month),
    ...(line.kind === 'usage' && usageCells(line)),
    ...(line.kind === 'fee' && { PricingQuantity: line.quantity, PricingUnit: 'Units' }),
    ...(isSold && { SkuId: line.charge, SkuMeter: line.meter }),
    ChargeDescription: line.description,
    x_Tier: line.tier,
    x_TaxRate: line.taxRate,
  };
}

function taxCells({ rate, tax, note }: TaxGroup, { document, month }: IssuedDocument): Cells {
  const taxed = document.lines.filter((line) => line.taxRate === rate);
  return {
    ...costCells(tax),
    ...periodCells(taxed, month),
    ChargeCategory: 'Tax',
    ChargeFrequency: 'Usage-Based',
    ChargeDescription: note ? `VAT at ${rate}%. ${note}` : `VAT at ${rate}%`,
    x_TaxRate: rate,
  };
}

function documentCells(issued: IssuedDocument): Cells {
  const seller = issued.document.seller.name ?? SERVICE_NAME;
  // The period of the invoice that it credits is closed, so a credit falls in that of its issue.
  const period = issued.credits_id === null ? issued.month : monthOf(issued.issued_at);
  return {
    BillingAccountId: issued.tenant_id,
    BillingAccountName: issued.document.buyer.name,
    BillingCurrency: issued.currency,
    BillingPeriodStart: timeOf(startOfMonth(period)),
    BillingPeriodEnd: timeOf(endOfMonth(period)),
    InvoiceId: issued.number,
    InvoiceIssuerName: seller,
    ProviderName: seller,
    PublisherName: seller,
    ServiceCategory: 'Compute',
    ServiceName: SERVICE_NAME,
  };
}

/** A row for each line and each tax rate, so that `BilledCost` sums to a document's total. */
export const focusTable: ExportTable<(typeof COLUMNS)[number]> = {
  columns: COLUMNS,
  rowsOf(issued) {
    if (issued.voided_at) return [];

    const { lines, taxes } = issued.document;
    const rows = [...lines.map(lineCells), ...taxes.map((group) => taxCells(group, issued))];
    return rows.map((cells) => ({ ...documentCells(issued), ...cells }));
  },
};
