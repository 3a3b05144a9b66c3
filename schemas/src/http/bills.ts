import { z } from 'zod';
import { deviceId, id } from '../ids.ts';
import { amount } from '../money.ts';
import { month } from '../months.ts';
import { pageQuery, wholeDecimal } from './common.ts';
import { meter } from './prices.ts';

const quantity = z.string().meta({ description: 'A decimal string, to at most six places.' });

export const priceStep = z
  .object({ label: z.string(), quantity, unitPrice: z.string(), per: z.string() })
  .meta({ id: 'PriceStep', description: 'A part of a quantity, at one price.' });
export type PriceStep = z.infer<typeof priceStep>;

export const billLine = z
  .object({
    id: z.string().meta({ description: 'Unique within the bill.' }),
    charge: z.string().meta({ description: 'What is charged for; the same in every month.' }),
    kind: z.enum(['usage', 'fee', 'minimum', 'maximum', 'credit']),
    correction: z
      .enum(['late', 'already_billed'])
      .nullable()
      .meta({
        description:
          '`late`: an earlier month rated again. `already_billed`: takes off what another ' +
          "invoice billed for this month, before this month's invoice was voided.",
      }),
    month,
    meter: meter.nullable(),
    tier: z.string().nullable(),
    description: z.string(),
    quantity,
    unit: z.string().nullable().meta({ description: 'ticks, KiB-months or device-months.' }),
    unitPrice: z.string().nullable().meta({ description: 'Null where no one price applies.' }),
    per: z.string(),
    steps: z.array(priceStep).meta({ description: 'How bands, packages or free units applied.' }),
    amount,
    taxRate: z.string().meta({ description: 'A percentage.' }),
  })
  .meta({ id: 'BillLine', description: 'A line of kind `usage` has a breakdown.' });
export type BillLine = z.infer<typeof billLine>;

export const taxGroup = z
  .object({ rate: z.string(), taxable: amount, tax: amount, note: z.string().nullable() })
  .meta({ id: 'TaxGroup' });
export type TaxGroup = z.infer<typeof taxGroup>;

export const statement = z.object({
  lines: z.array(billLine),
  subtotal: amount,
  taxes: z.array(taxGroup),
  tax: amount,
  total: amount,
  notes: z.array(z.string()),
});
export type Statement = z.infer<typeof statement>;

export const planName = z.object({ id: z.string(), name: z.string() });

export const monthQuery = z.object({ month });

export const bill = statement
  .extend({
    tenant: z.string(),
    month,
    currency: z.string(),
    state: z.enum(['running', 'draft', 'final']).meta({
      description: 'Running until the month ends, then a draft until it is invoiced.',
    }),
    plan: planName,
    invoice: z.object({ id: z.string(), number: z.string() }).nullable(),
  })
  .meta({ id: 'Bill' });
export type Bill = z.infer<typeof bill>;

export const breakdownQuery = pageQuery.extend({
  line: z.string().max(200).meta({ description: "The line's id." }),
  task: id.optional().meta({ description: "Gives this task's devices instead of the tasks." }),
  device: deviceId.optional().meta({ description: "With `task`, gives this device's days." }),
});
export type BreakdownQuery = z.infer<typeof breakdownQuery>;

export const breakdown = z
  .object({
    by: z.enum(['task', 'device', 'day']),
    quantity,
    amount,
    count: z.int(),
    items: z.array(z.object({ key: z.string(), quantity, amount })),
    nextCursor: z.string().nullable(),
  })
  .meta({ id: 'Breakdown', description: 'The items of all pages sum to `quantity` and `amount`.' });
export type Breakdown = z.infer<typeof breakdown>;

export const costs = z
  .object({
    month,
    currency: z.string(),
    amount: amount.meta({ description: "The month's own charges so far, before tax." }),
    forecast: amount.nullable().meta({ description: 'For the whole month, while it runs.' }),
    tasks: z.array(
      z.object({
        task: z.string(),
        amount,
        reservations: amount,
        secrets: amount.meta({ description: 'The part of `reservations` that is for secrets.' }),
        tiers: z.array(z.object({ tier: z.string(), ticks: wholeDecimal, amount })),
        ticks: wholeDecimal,
        preemptedTicks: wholeDecimal.meta({ description: 'In turns that did not yield.' }),
      }),
    ),
    other: amount.meta({ description: 'Fees, minimum and maximum, which belong to no task.' }),
  })
  .meta({ id: 'Costs' });
export type Costs = z.infer<typeof costs>;

export const whatIfQuery = z.object({
  month: month.optional().meta({ description: 'Whose usage to price. By default last month.' }),
  plan: id.optional().meta({ description: "Priced at that plan's present version." }),
  tier: id.optional(),
  task: id.optional().meta({ description: 'Moves only this task to `tier`.' }),
});
export type WhatIfQuery = z.infer<typeof whatIfQuery>;

const pricedMonth = z.object({ plan: planName, lines: z.array(billLine), subtotal: amount });

export const whatIf = z
  .object({
    month,
    currency: z.string(),
    actual: pricedMonth,
    alternative: pricedMonth,
    difference: amount.meta({ description: 'Negative when the alternative costs less.' }),
  })
  .meta({ id: 'WhatIf' });
export type WhatIf = z.infer<typeof whatIf>;

export const revenueQuery = z.object({
  from: month,
  to: month.meta({ description: 'Inclusive. At most 24 months in all.' }),
  groupBy: z.enum(['tenant', 'tier', 'fleet']).default('tenant'),
});
export type RevenueQuery = z.infer<typeof revenueQuery>;

const amountOverMonths = z.object({ total: amount, points: z.array(amount) });

export const revenue = z
  .object({
    months: z.array(month),
    currencies: z.array(
      amountOverMonths.extend({
        currency: z.string(),
        forecast: amount.nullable().meta({ description: 'Of the running month, if in the range.' }),
        series: z.array(
          amountOverMonths.extend({
            key: z.string().meta({ description: 'An id; in brackets for what belongs to none.' }),
            label: z.string(),
          }),
        ),
      }),
    ),
  })
  .meta({
    id: 'Revenue',
    description: 'Before tax, in the month of the usage, invoiced or not, less credit notes.',
  });
export type Revenue = z.infer<typeof revenue>;
