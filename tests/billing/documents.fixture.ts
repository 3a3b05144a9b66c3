import { issue } from '@sublet/api/billing/invoices/issue';
import { rateMonth } from '@sublet/api/billing/rules/rating';
import { statementOf } from '@sublet/api/billing/rules/statement';
import { exact } from '@sublet/api/pricing/rules/exact';
import { extractText } from 'unpdf';

export const ISSUED_AT = new Date('2025-03-03T10:00:00Z');

const perUnit = (unitPrice, per = '1') => ({ model: 'unit', unitPrice, per });
const BANDED = {
  model: 'graduated',
  per: '1000000',
  freeUnits: '1000000',
  bands: [
    { upTo: '1000000000', unitPrice: '0.01', flatFee: '2' },
    { upTo: null, unitPrice: '0.005' },
  ],
};

/** Lines from the real engine: ticks on a flat tier and on some banded ones, and a stack. */
export function ratedLines({ month = '2025-02', bandedTiers = 1, taxRate = '19' } = {}) {
  const tiers = Array.from({ length: bandedTiers }, (_, n) => `band${String(n).padStart(2, '0')}`);
  const terms = {
    ticks: {
      standard: perUnit('0.004', '1000000'),
      ...Object.fromEntries(tiers.map((tier) => [tier, BANDED])),
    },
    ...Object.fromEntries(
      ['stack', 'memory', 'code', 'secrets', 'placement'].map((meter) => [meter, perUnit('0.01')]),
    ),
  };
  const quantities = new Map([
    ['ticks:standard', exact('312500000000')],
    ['stack', exact('400.5')],
    ...tiers.map((tier) => [`ticks:${tier}`, exact('3001000000')]),
  ]);
  return rateMonth(quantities, { month, terms, digits: 2, taxRate });
}

export function lateLine(month, amount) {
  const [line] = ratedLines({ month, bandedTiers: 0 });
  const description = `Late usage — ${line.description}`;
  const id = `late:${month}:${line.charge}`;
  return { ...line, id, description, correction: 'late', quantity: '1250000000', amount };
}

export function creditLine(amount) {
  const what = { id: 'credit', charge: 'credit', kind: 'credit', description: 'Credit: CPU time' };
  const flat = { quantity: '1', unit: null, unitPrice: amount, per: '1', amount };
  return { ...lateLine('2025-02', amount), ...what, ...flat, correction: null };
}

export function documentOf({ lines = ratedLines(), buyer = {}, taxes = [], ...rest } = {}) {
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
    corrects: [],
    ...rest,
  };
}

/** Stores a document as finalising would, without mailing it. */
export function issueDocument(app, tenantId, { month = '2025-02', credits, ...content } = {}) {
  const rating = { terms: {}, tax: { rate: '19', note: null }, reserved: {} };
  const basis = credits ? { creditsId: credits.id } : { rating };
  const document = documentOf({ ...(credits && { corrects: [credits.number] }), ...content });
  return issue(app.db, { tenantId, month, currency: 'EUR', document, basis }, ISSUED_AT);
}

export async function voidDocument(app, { id }) {
  const voiding = { voided_at: ISSUED_AT, void_reason: 'Issued in error' };
  await app.db.updateTable('invoices').set(voiding).where('id', '=', id).execute();
}

export function download(app, path, token = app.token) {
  return fetch(`${app.url()}/api/v1${path}`, { headers: { Authorization: `Bearer ${token}` } });
}

/** The text of each page, with its white space evened out. */
export async function pagesOf(bytes) {
  const { text } = await extractText(new Uint8Array(bytes));
  return text.map((page) => page.replaceAll(/\s+/g, ' '));
}
