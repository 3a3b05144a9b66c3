// The tiers and prices that an emulation assumes.
import { inForce } from '@sublet/api/pricing/rules/plans';
import { session } from '@sublet/schemas/http/access';
import { pageOf } from '@sublet/schemas/http/common';
import { planDetail, tenantPlans } from '@sublet/schemas/http/plans';
import type { Price, Terms } from '@sublet/schemas/http/prices';
import { tier } from '@sublet/schemas/http/tiers';
import { monthOf } from '@sublet/schemas/months';
import type { DesiredTier } from '@sublet/schemas/mqtt/desired';
import type { ApiClient } from '../system/api-client.ts';
import { StackError } from '../system/errors.ts';

export interface Offer {
  /** Says where the prices come from. */
  plan: string;
  currency: string;
  terms: Terms;
  tiers: DesiredTier[];
}

const each = (unitPrice: string): Price => ({ model: 'unit', unitPrice });
const perMillion = (unitPrice: string): Price => ({ model: 'unit', unitPrice, per: '1000000' });

/** What the migrations give a new installation. A test compares the two. */
export const BUILT_IN_OFFER: Offer = {
  plan: "a new installation's default plan",
  currency: 'EUR',
  terms: {
    ticks: {
      spot: perMillion('0.001'),
      standard: perMillion('0.004'),
      priority: perMillion('0.010'),
      deadline: perMillion('0.025'),
    },
    stack: each('0.01'),
    memory: each('0.01'),
    code: each('0.002'),
    secrets: each('0.02'),
    placement: each('0'),
  },
  tiers: [
    { tier: 'spot', kind: 'spot', weight: 1, sliceMs: 2000 },
    { tier: 'standard', kind: 'shared', weight: 1, sliceMs: 2000 },
    { tier: 'priority', kind: 'shared', weight: 4, sliceMs: 2000 },
    { tier: 'deadline', kind: 'deadline', weight: 1, sliceMs: 2000, budgetMs: 100, periodMs: 1000 },
  ],
};

/** This month's plan of the token's tenant. A token of the manufacturer's staff has the default. */
export async function fetchOffer(api: ApiClient, now: Date): Promise<Offer> {
  const { tenant } = session.parse(await api.get('/session'));
  const planId = tenant
    ? tenantPlans.parse(await api.get(`/tenants/${tenant.id}/plans`)).current.id
    : 'default';
  const plan = planDetail.parse(await api.get(`/plans/${planId}`));
  const { items } = pageOf(tier).parse(await api.get('/tiers'));
  return {
    plan: `the plan "${plan.name}"`,
    currency: plan.currency,
    terms: inForce(plan.versions, monthOf(now)).terms,
    tiers: items.map(({ id, kind, weight, sliceMs, budgetMs, periodMs }) => ({
      tier: id,
      kind,
      weight,
      sliceMs,
      budgetMs: budgetMs ?? undefined,
      periodMs: periodMs ?? undefined,
    })),
  };
}

export function chooseTier({ plan, terms, tiers }: Offer, id: string): DesiredTier {
  const priced = tiers.filter((one) => Object.hasOwn(terms.ticks, one.tier));
  const chosen = priced.find((one) => one.tier === id);
  if (chosen) return chosen;
  const choices = priced.map((one) => one.tier).join(', ');
  throw new StackError(`There is no tier "${id}" in ${plan}. Choose from: ${choices}.`);
}
