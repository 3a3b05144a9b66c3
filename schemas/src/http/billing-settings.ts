import { z } from 'zod';
import { amount, comparable, decimal } from '../money.ts';
import { instant, textLine } from './common.ts';
import { displayName } from './listing.ts';

/** A person's text that may run over several lines, which end in `\n` however they were sent. */
export function textBlock(maxLength: number, maxLines: number) {
  return z
    .string()
    .overwrite((text) => text.replace(/\r\n?/g, '\n').replaceAll('\t', ' '))
    .trim()
    .min(1, 'must not be empty')
    .max(maxLength, `must be at most ${maxLength} characters`)
    .refine((text) => text.split('\n').length <= maxLines, `must be at most ${maxLines} lines`)
    .refine((text) => !/(?!\n)[\p{Cc}\p{Cs}]/u.test(text), 'must not contain control characters');
}

const regions = new Intl.DisplayNames('en', { type: 'region', fallback: 'none' });

const country = z
  .string()
  .trim()
  .toUpperCase()
  .refine(
    (code) => /^[A-Z]{2}$/.test(code) && regions.of(code) !== undefined,
    'must be a two-letter country code, such as DE',
  );

function days(most: number) {
  const rule = `must be a whole number of days from 0 to ${most}`;
  return z.int(rule).min(0, rule).max(most, rule);
}

const paymentTermsDays = days(365);

const postalDetails = {
  address: textBlock(500, 8).nullable(),
  country: country.nullable(),
  vatId: textLine(40).nullable(),
  email: textLine(254).regex(z.regexes.html5Email, 'must be an email address').nullable(),
};

export const companyChange = z.strictObject({
  name: displayName.nullable(),
  ...postalDetails,
  paymentTermsDays,
  paymentInstructions: textBlock(1000, 12).nullable(),
  autoFinaliseAfterDays: days(60)
    .nullable()
    .meta({ description: "Days after a month's end. Null leaves finalising to people." }),
});

export const company = z.object(companyChange.shape).meta({ id: 'Company' });
export type Company = z.infer<typeof company>;

export const billingDetails = z.strictObject({
  legalName: displayName.nullable().meta({ description: "Null takes the tenant's name." }),
  ...postalDetails,
});
export type BillingDetails = z.infer<typeof billingDetails>;

export const budgetAction = z.enum(['warn', 'spot', 'stop']).meta({
  id: 'BudgetAction',
  description: "What happens to the tenant's tasks once its budget is spent.",
});

export const budgetChange = z.strictObject({
  action: budgetAction.optional().meta({ description: 'By default, as it was.' }),
  monthlyBudget: decimal.nullable().meta({ description: 'Before tax. Null for no budget.' }),
});

export const billingTerms = z.strictObject({
  taxPercent: decimal.refine(
    (text) => comparable(text) <= comparable('100'),
    'must be from 0 to 100',
  ),
  taxNote: textLine(300).nullable().meta({ description: 'For a reverse charge or an exemption.' }),
  paymentTermsDays: paymentTermsDays.nullable().meta({ description: "Null takes the company's." }),
});
export type BillingTerms = z.infer<typeof billingTerms>;

export const billingProfile = z
  .object({
    tenant: z.string(),
    currency: z.string(),
    ...billingDetails.shape,
    ...billingTerms.shape,
    monthlyBudget: amount.nullable().meta({ description: 'Before tax.' }),
    budgetAction,
    budgetActingSince: instant.nullable().meta({ description: 'Set while that is in effect.' }),
    companyPaymentTermsDays: z.int(),
  })
  .meta({ id: 'BillingProfile' });
export type BillingProfile = z.infer<typeof billingProfile>;
