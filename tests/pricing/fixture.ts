import { problem } from '@sublet/schemas/http/common';
import { finalised } from '@sublet/schemas/http/month-end';
import { addLease } from '../billing/lease.ts';
import type { App } from '../support/app.ts';
import type { Answer } from '../support/client.ts';

export const unit = (unitPrice: string) => ({ model: 'unit', unitPrice });

/** 100 for a device-month, 10 for a KiB-month of stack, and 1 for a million standard ticks. */
export function termsWith(change: object = {}) {
  return {
    ticks: { standard: { ...unit('1'), per: '1000000' } },
    stack: unit('10'),
    memory: unit('0'),
    code: unit('0'),
    secrets: unit('0'),
    placement: unit('100'),
    ...change,
  };
}

export function addPlan(app: App, id: string, change: object = {}) {
  return app.api.post('/plans', {
    id,
    name: `Plan ${id}`,
    currency: 'EUR',
    terms: termsWith(),
    ...change,
  });
}

/** A tenant on its own plan, `TENANT-plan`. From 2025 on it owes 110 a month before tax and ticks. */
export async function addCustomer(
  app: App,
  tenant: string,
  { currency = 'EUR', taxPercent = '0' } = {},
) {
  const since = ['2025-01-01T00:00:00Z'];
  const lease = await addLease(app, { tenant, currency, stackBytes: 1024, since });
  await addPlan(app, `${tenant}-plan`, { currency });
  await app.api.put(`/tenants/${tenant}/plans/2000-01`, { plan: `${tenant}-plan` });
  await app.api.put(`/tenants/${tenant}/billing/terms`, {
    taxPercent,
    taxNote: null,
    paymentTermsDays: null,
  });

  async function invoice(month = '2025-01') {
    const issued = finalised.parse(await lease.finalise(month));
    return { ...issued, path: `/invoices/${issued.id}` };
  }
  return { ...lease, invoice };
}

/** The status and the fields that it blames, such as "422 terms.minimum". */
export async function refusal(sent: Promise<Answer>): Promise<string> {
  const { status, body } = await sent;
  const errors = problem.safeParse(body).data?.errors ?? [];
  return [status, ...new Set(errors.map(({ field }) => field))].join(' ');
}
