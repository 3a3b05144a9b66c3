import { unprintableCharacters } from '@sublet/api/billing/pdf/fonts';
import { renderPdf } from '@sublet/api/billing/pdf/render';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenants, addUser } from '../support/people.ts';
import {
  creditLine,
  documentOf,
  download,
  ISSUED_AT,
  issueDocument,
  lateLine,
  pagesOf,
  ratedLines,
  voidDocument,
} from './documents.fixture.ts';

let app;
beforeAll(async () => {
  app = await startApp();
  await addTenants(app, 'acme', 'rival');
});
afterAll(() => app.stop());

async function downloadPages({ id }) {
  return pagesOf(await (await download(app, `/invoices/${id}/pdf`)).arrayBuffer());
}

async function renderPages(content) {
  const frozen = { kind: 'invoice', number: 'INV-000009', tenant_id: 'acme', month: '2025-02' };
  const dates = { issued_at: ISSUED_AT, due_at: ISSUED_AT, voided_at: null };
  const pdf = await renderPdf({
    ...frozen,
    ...dates,
    currency: 'EUR',
    document: documentOf(content),
  });
  return pagesOf(pdf.content);
}

test('an invoice says all that an EU VAT invoice must', async () => {
  const invoice = await issueDocument(app, 'acme');
  const pages = await downloadPages(invoice);

  expect(pages).toHaveLength(1);
  for (const text of [
    `Invoice ${invoice.number}`,
    'Demo Devices GmbH Demostraße 1 10115 Berlin Germany VAT ID: DE000000000',
    'Demo Tenant ul. Próbna 2 90-001 Łódź Poland VAT ID: PL0000000000',
    'Date of issue 3 March 2025',
    'Period of supply (UTC) 1–28 February 2025',
    'CPU time, standard tier 312,500,000,000 ticks 0.004 per 1,000,000 19% 1,250.00',
    'Over 1,000,000,000 2,000,000,000 0.005 per 1,000,000',
    'Net total 1,276.01 EUR VAT at 19% on 1,276.01 242.44 EUR Total 1,518.45 EUR',
    `Please pay 1,518.45 EUR by 17 March 2025, giving the reference ${invoice.number}. IBAN DE00`,
    'also while it is banned',
  ]) {
    expect(pages[0]).toContain(text);
  }
  expect(pages[0]).not.toMatch(/VOID|cannot be printed/);
});

test('a credit note names its invoice, and neither it nor a void invoice asks for money', async () => {
  const invoice = await issueDocument(app, 'acme', { month: '2025-01' });
  const note = await issueDocument(app, 'acme', { credits: invoice, lines: [creditLine('-5.00')] });
  await voidDocument(app, invoice);
  const [[credited], [voided]] = [await downloadPages(note), await downloadPages(invoice)];

  expect(credited).toContain(`Credit note ${note.number}`);
  expect(credited).toContain(`Corrects invoice ${invoice.number}`);
  expect(credited).toContain('Total credited -5.95 EUR');
  expect(voided).toContain('VOID since 3 March 2025');
  expect(credited + voided).not.toContain('Please pay');
});

test('late usage stands under its month, and each rate has its tax and its note', async () => {
  const [page] = await renderPages({
    lines: [...ratedLines({ taxRate: '0' }), lateLine('2025-01', '5.00')],
    taxes: [{ rate: '0', note: 'Reverse charge' }],
  });
  expect(page).toMatch(/Stack reserved .* Late usage for January 2025.* 19% 5\.00 Net total/);
  expect(page).toContain('VAT at 0% on 1,276.01 0.00 EUR VAT at 19% on 5.00 0.95 EUR');
  expect(page).toContain('Reverse charge');
});

test('at any length, pages are numbered, lines have their heading, and totals keep a line', async () => {
  const all = ratedLines({ bandedTiers: 12 });
  let pages;
  for (let count = 1; count <= all.length; count += 1) {
    pages = await renderPages({ lines: all.slice(0, count) });

    pages.forEach((page, n) => {
      expect(page).toContain(`Page ${n + 1} of ${pages.length}`);
      expect(page.includes('Net unit price')).toBe(/ 19% \d/.test(page));
    });
    expect(pages.join(' ').match(/ 19% \d/g)).toHaveLength(count);
    expect(pages.find((page) => page.includes('Net total'))).toMatch(/ 19% \d.*Net total.* Total /);
  }
  expect(pages.length).toBeGreaterThan(2);
});

test.each([
  'キマイ',
  'Łódź',
  'Ωmega',
  'Привет',
  '深圳乐鑫',
  '臺灣',
  '삼성',
  'Việt',
  '=1+1',
  '<b>x</b>',
])('the name %s is printed as it is', async (name) => {
  expect(unprintableCharacters(name)).toEqual([]);
  expect((await renderPages({ buyer: { name } }))[0]).toContain(`To ${name} ul.`);
});

test('a long name wraps, and loses no letter', async () => {
  const name = 'Abcdefghij'.repeat(20);
  const [page] = await renderPages({ buyer: { name } });
  expect(page).not.toContain(name);
  expect(page.replaceAll(' ', '')).toContain(name);
});

test('a script that cannot be set is reported, and printed as a stand-in with a note', async () => {
  expect(unprintableCharacters('Acme\nאבא कि 😀')).toEqual(['א', 'ב', 'क', 'ि', '😀']);

  const [page] = await renderPages({ buyer: { name: 'Acme אב' } });
  expect(page).toContain('Acme [U+05D0 U+05D1]');
  expect(page).toContain('Some characters cannot be printed');
});

test("a tenant gets its own PDF, and another's does not exist", async () => {
  const { id, number } = await issueDocument(app, 'rival');
  const tokenOf = async (tenant) =>
    (await (await addUser(app, 'tenant', tenant)).createToken()).token;

  const own = await download(app, `/invoices/${id}/pdf`, await tokenOf('rival'));
  expect(own.headers.get('content-type')).toBe('application/pdf');
  expect(own.headers.get('content-disposition')).toContain(`${number}.pdf`);
  expect((await download(app, `/invoices/${id}/pdf`, await tokenOf('acme'))).status).toBe(404);
});
