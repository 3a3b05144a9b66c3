import { z } from 'zod';
import { id } from '../ids.ts';
import { amount, decimal } from '../money.ts';
import { month } from '../months.ts';
import { billLine, planName, priceStep } from './bills.ts';
import { instant, pageQuery } from './common.ts';
import { changesSomething, displayName, NOTHING_TO_CHANGE, searchText } from './listing.ts';
import { price, terms } from './prices.ts';
import { currency } from './tenants.ts';

export const pricePreviewRequest = z.object({ currency, price, quantity: decimal });
export type PricePreviewRequest = z.infer<typeof pricePreviewRequest>;

export const pricePreview = z
  .object({
    amount: amount.meta({ description: 'The steps and the fees together, rounded once.' }),
    steps: z.array(priceStep),
    fees: amount,
  })
  .meta({ id: 'PricePreview' });
export type PricePreview = z.infer<typeof pricePreview>;

export const planPreviewRequest = z.strictObject({
  currency,
  terms,
  quantities: z.record(z.string().max(100), decimal).meta({
    description: 'By charge: `ticks:TIER`, `stack`, `memory`, `code`, `secrets` or `placement`.',
  }),
});
export type PlanPreviewRequest = z.infer<typeof planPreviewRequest>;

export const planPreview = z
  .object({ lines: z.array(billLine), subtotal: amount })
  .meta({ id: 'PlanPreview' });
export type PlanPreview = z.infer<typeof planPreview>;

export const plan = z
  .object({
    id: z.string(),
    name: z.string(),
    currency: z.string(),
    isDefault: z.boolean().meta({ description: 'New tenants in its currency begin on it.' }),
    offered: z.boolean().meta({ description: 'Every tenant in its currency may see it.' }),
    tenantCount: z.int().nullable().meta({ description: 'On it this month. Null for a tenant.' }),
    lastInvoicedMonth: month.nullable().meta({
      description: "Versions can change only after it. For a tenant, by that tenant's invoices.",
    }),
    createdAt: instant,
  })
  .meta({ id: 'Plan' });
export type Plan = z.infer<typeof plan>;

export const planDetail = plan
  .extend({
    versions: z.array(z.object({ from: month, terms })).meta({
      description: 'Oldest first, from 2000-01. Each lasts until the next begins.',
    }),
  })
  .meta({ id: 'PlanDetail' });
export type PlanDetail = z.infer<typeof planDetail>;

export const planQuery = pageQuery.extend({
  search: searchText.optional().meta({ description: 'Part of an id or a name.' }),
  currency: currency.optional(),
});
export type PlanQuery = z.infer<typeof planQuery>;

export const newPlan = z.strictObject({
  id: id.refine(
    (text) => !/^default-[a-z]{3}$/.test(text),
    "is kept for a currency's default plan",
  ),
  name: displayName,
  currency,
  offered: z.boolean().optional(),
  terms,
});
export type NewPlan = z.infer<typeof newPlan>;

export const planChange = z
  .strictObject({ name: displayName.optional(), offered: z.boolean().optional() })
  .refine(changesSomething, NOTHING_TO_CHANGE);

export const idAndMonth = z.object({ id, month });

export const planVersion = z.strictObject({ terms });

export const tenantPlans = z
  .object({
    items: z.array(z.object({ from: month, plan: planName })).meta({
      description: 'Oldest first, from 2000-01. Each lasts until the next begins.',
    }),
    current: planName,
    lastInvoicedMonth: month.nullable().meta({ description: 'The plan can change only after it.' }),
  })
  .meta({ id: 'TenantPlans' });
export type TenantPlans = z.infer<typeof tenantPlans>;

export const planChoice = z.strictObject({ plan: id });
