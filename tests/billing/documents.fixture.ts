import { issue } from '@sublet/api/billing/invoices/issue';
import { flatLine, rateMonth } from '@sublet/api/billing/rules/rating';
import { statementOf, type Tax } from '@sublet/api/billing/rules/statement';
import { exact, unitsOf } from '@sublet/api/pricing/rules/exact';
import type { BillLine } from '@sublet/schemas/http/bills';
import type { InvoiceDocument, Party } from '@sublet/schemas/http/invoice-document';
import type { Finalised } from '@sublet/schemas/http/month-end';
import type { Price, Terms } from '@sublet/schemas/http/prices';
import { extractText } from 'unpdf';
import type { App } from '../support/app.ts';

export const ISSUED_AT = new Date('2025-03-03T10:00:00Z');

const CENT: Price = { model: 'unit', unitPrice: '0.01' };
const STANDARD: Price = { model: 'unit', unitPrice: '0.004', per: '1000000' };
const BANDED: Price = {
  model: 'graduated',
  per: '1000000',
  freeUnits: '1000000',
  bands: [
    { upTo: '1000000000', unitPrice: '0.01', flatFee: '2' },
    { upTo: null, unitPrice: '0.005' },
  ],
};

function termsWith(bandedTiers: string[]): Terms {
  const ticks = {
    standard: STANDARD,
    ...Object.fromEntries(bandedTiers.map((tier) => [tier, BANDED])),
  };
  return { ticks, stack: CENT, memory: CENT, code: CENT, secrets: CENT, placement: CENT };
}

/** Lines from the real engine: ticks on a flat tier and on some banded ones, and a stack. */
export function ratedLines({ month = '2025-02', bandedTiers = 1, taxRate = '19' } = {}) {
  const tiers = Array.from({ length: bandedTiers }, (_, n) => `band${String(n).padStart(2, '0')}`);
  const quantities = new Map([
    ['ticks:standard', exact('312500000000')],
    ['stack', exact('400.5')],
    ...tiers.map((tier) => [`ticks:${tier}`, exact('3001000000')] as const),
  ]);
  return rateMonth(quantities, { month, terms: termsWith(tiers), digits: 2, taxRate });
}

export function lateLine(month: string, amount: string): BillLine {
  const [line] = ratedLines({ month, bandedTiers: 0 });
  if (!line) throw new Error('The engine rated nothing');
  const description = `Late usage — ${line.description}`;
  const id = `late:${month}:${line.charge}`;
  return { ...line, id, description, correction: 'late', quantity: '1250000000', amount };
}

export function creditLine(amount: string): BillLine {
  const what = { charge: 'credit', kind: 'credit', description: 'Credit on CPU time' } as const;
  return flatLine(what, unitsOf(amount, 2), { month: '2025-02', digits: 2, taxRate: '19' });
}

interface Content {
  lines?: BillLine[];
  buyer?: Partial<Party>;
  taxes?: Tax[];
  corrects?: string[];
}

export function documentOf(content: Content = {}): InvoiceDocument {
  const { lines = ratedLines(), buyer = {}, taxes = [], corrects = [] } = content;
  return {
    ...statementOf(lines, 2, taxes),
    seller: {
      name: 'Demo Devices GmbH',
      address: 'Demostraße 1\n10115 Berlin',
      country: 'DE',
      vatId: 'DE000000000',
      email: 'billing@seller.example',
    },
    buyer: {
      name: 'Demo Tenant',
      address: 'ul. Próbna 2\n90-001 Łódź',
      country: 'PL',
      vatId: 'PL0000000000',
      email: null,
      ...buyer,
    },
    plan: null,
    paymentTermsDays: 14,
    paymentInstructions: 'IBAN DE00 0000 0000 0000 0000 00',
    corrects,
  };
}

/** Stores a document as finalising would, without mailing it. */
export function issueDocument(
  app: App,
  tenantId: string,
  {
    month = '2025-02',
    credits,
    ...content
  }: Content & { month?: string; credits?: Finalised } = {},
) {
  const rating = { terms: termsWith([]), tax: { rate: '19', note: null }, reserved: {} };
  const basis = { stood: [], corrected: [] };
  const origin = credits ? { creditsId: credits.id } : { rating, basis };
  const document = documentOf({ ...(credits && { corrects: [credits.number] }), ...content });
  return issue(app.db, { tenantId, month, currency: 'EUR', document, origin }, ISSUED_AT);
}

export async function voidDocument(app: App, { id }: Finalised) {
  const voiding = { voided_at: ISSUED_AT, void_reason: 'Issued in error' };
  await app.db.updateTable('invoices').set(voiding).where('id', '=', id).execute();
}

export function download(app: App, path: string, token = app.token) {
  return fetch(`${app.url()}/api/v1${path}`, { headers: { Authorization: `Bearer ${token}` } });
}

/** The text of each page, with its white space evened out. */
export async function pagesOf(bytes: ArrayBuffer) {
  const { text } = await extractText(new Uint8Array(bytes));
  return text.map((page) => page.replaceAll(/\s+/g, ' '));
}
