import type { PlanPreview, PlanPreviewRequest } from '@sublet/schemas/http/plans';
import { reservationMeter } from '@sublet/schemas/http/prices';
import { minorDigits } from '@sublet/schemas/money';
import { monthOf } from '@sublet/schemas/months';
import type { Database } from '../../platform/database.ts';
import { invalidField } from '../../platform/http/problem.ts';
import { checkTerms } from '../../pricing/check-terms.ts';
import { exact } from '../../pricing/rules/exact.ts';
import { amountIn, chargeOf, rateMonth } from '../rules/rating.ts';

export async function previewPlan(
  db: Database,
  request: PlanPreviewRequest,
  now: Date,
): Promise<PlanPreview> {
  const { currency, terms } = request;
  await checkTerms(db, terms, currency);

  const tiers = await db.selectFrom('tiers').select('id').execute();
  const charges = [...tiers.map(({ id }) => chargeOf(id)), ...reservationMeter.options];
  const given = Object.entries(request.quantities);
  for (const [charge] of given) {
    if (!charges.includes(charge)) {
      throw invalidField(`quantities.${charge}`, `is not one of ${charges.join(', ')}`);
    }
  }

  const digits = minorDigits(currency);
  const quantities = new Map(given.map(([charge, quantity]) => [charge, exact(quantity)]));
  const lines = rateMonth(quantities, { month: monthOf(now), terms, digits, taxRate: '0' });
  return { lines, subtotal: amountIn(lines, digits) };
}
