import { parseEvidence } from '@sublet/api/evidence/rules/parse';
import { checkTogether } from '@sublet/api/evidence/rules/together';
import { verifyEvidence } from '@sublet/api/evidence/rules/verify';
import type { Evidence } from '@sublet/schemas/evidence';
import { finalised } from '@sublet/schemas/http/month-end';
import type { FailureList } from '@sublet/schemas/http/proof';
import { expect } from 'vitest';
import { addPlan, termsWith, unit } from '../pricing/fixture.ts';
import type { App } from '../support/app.ts';
import { untilChecked } from '../support/receipts.ts';
import { addMeter, type Meter, START } from './meter.ts';

export const perThousand = (price: string) => ({ ...unit(price), per: '1000' });

/** A thousand ticks cost 1 in the standard tier, and a month on a device costs 100. */
const TICKS = { standard: perThousand('1'), priority: perThousand('2'), spot: perThousand('0.5') };

export interface Tenancy {
  devices?: number;
  terms?: object;
  taxPercent?: string;
}

/** Tests run side by side, and the server limits downloads at once. */
let lastDownload: Promise<unknown> = Promise.resolve();

export async function download(app: App, { id }: { id: string }): Promise<Evidence> {
  await untilChecked(app.db);
  const get = () => app.api.get(`/invoices/${id}/evidence`);
  lastDownload = lastDownload.then(get, get);
  return parseEvidence(JSON.stringify(await lastDownload));
}

/** A tenant on its own plan with one task, `TENANT-task`, on `TENANT-0` and on, since 2025 began. */
export async function addTenancy(app: App, tenant: string, tenancy: Tenancy = {}) {
  const { devices = 1, terms = {}, taxPercent = '0' } = tenancy;
  const task = `${tenant}-task`;
  await app.api.post('/tenants', { id: tenant, name: `Tenant ${tenant}`, currency: 'EUR' });
  await addPlan(app, `${tenant}-plan`, { terms: termsWith({ ticks: TICKS, ...terms }) });
  await app.api.put(`/tenants/${tenant}/plans/2000-01`, { plan: `${tenant}-plan` });
  const billingTerms = { taxPercent, taxNote: null, paymentTermsDays: null };
  await app.api.put(`/tenants/${tenant}/billing/terms`, billingTerms);
  await app.api.post('/tasks', { id: task, tenant, tier: 'standard' });

  const meters: Meter[] = [];
  for (let n = 0; n < devices; n++) {
    meters.push(await addMeter(app, `${tenant}-${n}`, task));
    await app.api.post('/placements', { task, device: `${tenant}-${n}`, since: START });
  }

  return {
    task,
    meters,
    moveTo: (tier: string) => app.api.patch(`/tasks/${task}`, { tier }),
    invoice: async (month: string) =>
      finalised.parse(await app.api.post('/invoices', { tenant, month })),
    cancel: ({ id }: { id: string }) => app.api.post(`/invoices/${id}/void`, { reason: 'Wrong' }),
  };
}

/** Verifies a file, and holds the page's verdict to be the same. */
async function verifyBothWays(app: App, file: Evidence) {
  const verdict = await verifyEvidence(file);
  expect(await app.api.get(`/invoices/${file.invoice.id}/proof`)).toEqual(verdict);
  return verdict;
}

export async function verdictOn(app: App, invoice: { id: string }) {
  return verifyBothWays(app, await download(app, invoice));
}

/** Requires the invoices to pass, alone and together. Gives each one's ticks by outcome. */
export async function honestTicks(app: App, ...invoices: { id: string }[]) {
  const files = await Promise.all(invoices.map((invoice) => download(app, invoice)));
  expect(checkTogether(files).failures).toEqual([]);

  const verdicts = await Promise.all(files.map((file) => verifyBothWays(app, file)));
  return verdicts.map(({ failures, ticks, unproven }): Record<string, number> => {
    expect(failures).toEqual([]);
    const reasons = unproven.map((part) => [part.reason, Number(part.ticks)] as const);
    return { proven: Number(ticks.proven), ...Object.fromEntries(reasons) };
  });
}

/** Each failure as "check: item". */
export function blamed({ failures }: FailureList): string[] {
  return failures.map(({ check, item }) => `${check}: ${item}`);
}
