import { expect, type Page } from '@playwright/test';
import { DAY_MS } from '@sublet/schemas/durations';
import { addMonths, monthOf, startOfMonth } from '@sublet/schemas/months';

export const lastMonth = addMonths(monthOf(new Date()), -1);

/** A report of one whole day's epoch. A quarter of its ticks were in preempted turns. */
function dayReport(task: string, endMs: number, ticks: number) {
  const tasks = [{ task, tier: 'standard', ticks, preemptedTicks: ticks / 4 }];
  return { epoch: `day-${endMs}`, seq: 1, elapsedMs: DAY_MS, time: endMs, tasks };
}

/**
 * A tenant with 20% tax, whose one task used 50 million ticks on each of last month's first two
 * days, at 0.10 for each million. Last month is invoiced: 10.00 and 2.00 of tax.
 */
export async function addInvoicedTenant(sublet, id: string, name: string) {
  const { api } = sublet;
  const free = { model: 'unit', unitPrice: '0' };
  const perMillion = (unitPrice) => ({ model: 'unit', unitPrice, per: '1000000' });
  const ticks = { standard: perMillion('0.10'), spot: perMillion('0.04') };
  const terms = { ticks, stack: free, memory: free, code: free, secrets: free, placement: free };

  await sublet.addTenant(id, name);
  await api.post('/plans', { id, name: `${name} plan`, currency: 'EUR', terms });
  await api.put(`/tenants/${id}/plans/${lastMonth}`, { plan: id });
  const tax = { taxPercent: '20', taxNote: null, paymentTermsDays: 30 };
  await api.put(`/tenants/${id}/billing/terms`, tax);

  const since = startOfMonth(lastMonth);
  const device = await sublet.addDevice(`${id}-1`);
  await api.post('/placements', { task: id, device: `${id}-1`, since: since.toISOString() });
  const reportDay = (day: number, used: number) =>
    device.report(dayReport(id, since.getTime() + day * DAY_MS, used));
  await reportDay(1, 50_000_000);
  await reportDay(2, 50_000_000);

  const invoice = await api.post('/invoices', { tenant: id, month: lastMonth });
  return { invoice, device, reportDay };
}

export async function signInAsTenant(page: Page, sublet, tenant: string): Promise<void> {
  const { email, password } = await sublet.addUser(`${tenant}@example.com`, 'tenant', tenant);
  const data = { email, password };
  await expect(await page.request.post('/api/v1/session', { data })).toBeOK();
}
