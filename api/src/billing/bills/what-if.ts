import type { WhatIf, WhatIfQuery } from '@sublet/schemas/http/bills';
import { addMonths, monthOf } from '@sublet/schemas/months';
import type { Database } from '../../platform/database.ts';
import { invalidField, notFound } from '../../platform/http/problem.ts';
import { readPlans } from '../../pricing/plan-history.ts';
import { writeUnits } from '../../pricing/rules/exact.ts';
import { inForce, termsIn } from '../../pricing/rules/plans.ts';
import { type Account, type Measure, ownLines, sumBy, tariffOf } from '../rules/account.ts';
import { amountIn, chargeOf, tierOf, unitsIn, unpricedTiers } from '../rules/rating.ts';
import { readAccount } from './accounts.ts';
import { readMeasures } from './measures.ts';

async function presentTermsOf(db: Database, planId: string, account: Account, now: Date) {
  const row = await db
    .selectFrom('plans')
    .select('currency')
    .where('id', '=', planId)
    .executeTakeFirst();
  const plan = (await readPlans(db, [planId])).get(planId);
  if (!row || !plan) throw notFound('plan', planId);
  if (row.currency !== account.currency) {
    throw invalidField('plan', `is in ${row.currency}, and the tenant pays in ${account.currency}`);
  }
  const { terms } = inForce(plan.versions, monthOf(now));
  return { plan: { id: plan.id, name: plan.name }, terms };
}

async function requireOwnTask(db: Database, tenantId: string, task: string): Promise<void> {
  const own = db.selectFrom('tasks').select('id').where('tenant_id', '=', tenantId);
  if (!(await own.where('id', '=', task).executeTakeFirst())) throw notFound('task', task);
}

function movedTo(measures: Measure[], { tier, task }: WhatIfQuery): Measure[] {
  if (tier === undefined) return measures;
  return measures.map((measure) => {
    const moves = tierOf(measure.charge) !== undefined && (task ?? measure.task) === measure.task;
    return moves ? { ...measure, charge: chargeOf(tier) } : measure;
  });
}

/** A month's real usage, priced as it was and on another tier or plan. */
export async function readWhatIf(
  db: Database,
  tenantId: string,
  query: WhatIfQuery,
  now: Date,
): Promise<WhatIf> {
  const month = query.month ?? addMonths(monthOf(now), -1);
  const account = await readAccount(db, tenantId);
  if (query.task !== undefined) await requireOwnTask(db, tenantId, query.task);

  const actualTerms = termsIn(account.plans, month);
  const otherTerms = query.plan ? await presentTermsOf(db, query.plan, account, now) : actualTerms;
  const measures = await readMeasures(db, tenantId, [month], now);
  const moved = movedTo(measures, query);

  const [unpriced] = unpricedTiers(sumBy(moved, 'charge'), otherTerms.terms);
  if (unpriced !== undefined) {
    const field = unpriced === query.tier ? 'tier' : 'plan';
    throw invalidField(field, `${otherTerms.plan.name} has no price for the tier "${unpriced}"`);
  }

  const tariff = tariffOf(account, month);
  const price = (usage: Measure[], { plan, terms }: typeof actualTerms) => {
    const lines = ownLines(account, sumBy(usage, 'charge'), { ...tariff, terms });
    return { plan, lines, subtotal: amountIn(lines, tariff.digits) };
  };
  const actual = price(measures, actualTerms);
  const alternative = price(moved, otherTerms);
  const change = unitsIn(alternative.lines, tariff.digits) - unitsIn(actual.lines, tariff.digits);
  return {
    month,
    currency: account.currency,
    actual,
    alternative,
    difference: writeUnits(change, tariff.digits),
  };
}
