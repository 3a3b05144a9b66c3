import { pageOf } from '@sublet/schemas/http/common';
import { type Invoice, invoice, invoiceSummary } from '@sublet/schemas/http/invoices';
import type { ApiClient } from '../system/api-client.ts';
import { create, unlessInConflict } from './install.ts';

/** One thing that happens to an invoice. It does nothing if the invoice shows that it has. */
export type Step = (api: ApiClient, issued: Invoice) => Promise<unknown>;

async function issuedFor(api: ApiClient, tenant: string, month: string) {
  const answer = await api.get('/invoices', { tenant, month, kind: 'invoice' });
  return pageOf(invoiceSummary).parse(answer).items;
}

/** The month's standing invoice, issued now if need be. None if there is nothing to invoice. */
async function invoiceFor(api: ApiClient, tenant: string, month: string) {
  const standing = async () =>
    (await issuedFor(api, tenant, month)).find(({ state }) => state !== 'void');
  if (!(await standing())) await create(api, '/invoices', { tenant, month });

  const summary = await standing();
  return summary && invoice.parse(await api.get(`/invoices/${summary.id}`));
}

/** Invoices the month, and takes the invoice through the steps. Safe to repeat from any point. */
export async function stageInvoice(api: ApiClient, tenant: string, month: string, steps: Step[]) {
  let issued = await invoiceFor(api, tenant, month);
  for (const step of steps) {
    if (!issued) return;
    await unlessInConflict(step(api, issued));
    issued = await invoiceFor(api, tenant, month);
  }
}

/** Without an amount, in full. */
export function paid(amount?: string): Step {
  return async (api, { id, payments, balance, state, issuedAt }) => {
    if (payments.length > 0 || state === 'paid') return;
    await api.post(`/invoices/${id}/payments`, {
      amount: amount ?? balance,
      paidOn: issuedAt.slice(0, 10),
      reference: 'Demo transfer',
    });
  };
}

export function disputed(line: string, message: string): Step {
  return async (api, { id, disputes, creditable }) => {
    if (disputes.length > 0 || !(line in creditable)) return;
    await api.post(`/invoices/${id}/disputes`, { line, message });
  };
}

/** Answers the demo's own dispute, which it knows by its message. */
export function answered(message: string, answer: { reply: string; creditAmount: string }): Step {
  return async (api, { disputes }) => {
    const open = disputes.find((one) => one.message === message && one.state === 'open');
    if (open) await api.post(`/disputes/${open.id}/answer`, answer);
  };
}

export function reissued(reason: string): Step {
  return async (api, { id, tenant, month }) => {
    const all = await issuedFor(api, tenant, month);
    if (all.length === 1) await api.post(`/invoices/${id}/void`, { reason });
  };
}
