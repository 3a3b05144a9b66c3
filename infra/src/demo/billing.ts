import { billingProfile, company } from '@sublet/schemas/http/billing-settings';
import type { NewPlan } from '@sublet/schemas/http/plans';
import { monthOf } from '@sublet/schemas/months';
import type { ApiClient } from '../system/api-client.ts';
import { create, unlessInConflict } from './install.ts';
import { historyStartMs, type Memory } from './memory.ts';

const COMPANY = {
  name: 'Demo Devices (demo)',
  address: '1 Demo Street\n1000 Demo City',
  country: 'BE',
  vatId: 'BE-DEMO-0000',
  email: 'billing@demo-devices.example',
  paymentInstructions: 'Demo data: do not pay.\nAccount DEMO 0000 0000 0000',
};

const TAXED = { taxPercent: '21', taxNote: null, paymentTermsDays: null };

interface DemoAccount {
  country: string;
  terms: { taxPercent: string; taxNote: string | null; paymentTermsDays: number | null };
  monthlyBudget?: string;
}

const ACCOUNTS: Record<string, DemoAccount> = {
  'demo-airwatch': { country: 'BE', terms: TAXED, monthlyBudget: '150' },
  'demo-kerbside': { country: 'BE', terms: TAXED, monthlyBudget: '100' },
  // An invoice cannot be backdated, so this is as near to overdue as a new one gets.
  'demo-quietmap': { country: 'BE', terms: { ...TAXED, paymentTermsDays: 0 } },
  'demo-gridsense': {
    country: 'IE',
    terms: {
      taxPercent: '0',
      taxNote: 'Reverse charge: the customer accounts for the VAT.',
      paymentTermsDays: 14,
    },
  },
  'demo-fieldnote': { country: 'BE', terms: TAXED },
};

const PER_MILLION = '1000000';

const ON_THE_VOLUME_PLAN = 'demo-kerbside';

const VOLUME_PLAN: NewPlan = {
  id: 'demo-volume',
  name: 'Volume (demo)',
  currency: 'EUR',
  offered: true,
  terms: {
    ticks: {
      spot: { model: 'unit', unitPrice: '0.001', per: PER_MILLION },
      standard: {
        model: 'graduated',
        per: PER_MILLION,
        bands: [
          { upTo: '2000000000', unitPrice: '0.004' },
          { upTo: '10000000000', unitPrice: '0.003' },
          { upTo: null, unitPrice: '0.002' },
        ],
      },
      priority: {
        model: 'graduated',
        per: PER_MILLION,
        bands: [
          { upTo: '5000000000', unitPrice: '0.010' },
          { upTo: null, unitPrice: '0.007' },
        ],
      },
      deadline: { model: 'unit', unitPrice: '0.025', per: PER_MILLION },
    },
    stack: { model: 'unit', unitPrice: '0.01' },
    memory: { model: 'unit', unitPrice: '0.01', freeUnits: '256' },
    code: { model: 'unit', unitPrice: '0.002' },
    secrets: { model: 'unit', unitPrice: '0.02' },
    placement: { model: 'unit', unitPrice: '0' },
    minimum: '75',
  },
};

/** Only while it is blank: details that a user has entered are never replaced, or added to. */
async function installCompany(api: ApiClient): Promise<void> {
  const present = company.parse(await api.get('/company'));
  const isBlank = Object.entries(present).every(([key, value]) => !(key in COMPANY) || !value);
  if (isBlank) await api.put('/company', { ...present, ...COMPANY });
}

async function installAccount(api: ApiClient, tenant: string, account: DemoAccount, lot: number) {
  const { country, terms, monthlyBudget } = account;
  const path = `/tenants/${tenant}/billing`;
  // The address is written last, so an account that has one is complete, or is a user's.
  if (billingProfile.parse(await api.get(path)).address !== null) return;

  await api.put(`${path}/terms`, terms);
  if (monthlyBudget) await api.put(`${path}/budget`, { monthlyBudget });
  await api.put(`${path}/details`, {
    legalName: null,
    address: `${lot} Example Road\n2000 Demo Town`,
    country,
    vatId: `${country}-DEMO-000${lot}`,
    email: `accounts@${tenant}.example`,
  });
}

export async function installBilling(api: ApiClient, memory: Memory): Promise<void> {
  await installCompany(api);
  for (const [index, [tenant, account]] of Object.entries(ACCOUNTS).entries()) {
    await unlessInConflict(installAccount(api, tenant, account, index + 1));
  }

  await create(api, '/plans', VOLUME_PLAN);
  const month = monthOf(new Date(historyStartMs(memory)));
  const choice = api.put(`/tenants/${ON_THE_VOLUME_PLAN}/plans/${month}`, { plan: VOLUME_PLAN.id });
  await unlessInConflict(choice);
}
