import type { Costs } from '@sublet/schemas/http/bills';
import { minorDigits } from '@sublet/schemas/money';
import { monthOf } from '@sublet/schemas/months';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { linesOfMonth } from '../rules/account.ts';
import { costsByTask } from '../rules/costs.ts';
import { amountIn } from '../rules/rating.ts';
import { readAccount, readAccounts } from './accounts.ts';
import { readForecast } from './forecast.ts';
import { byTenant, readMeasures } from './measures.ts';

/** What a month costs a tenant, whether or not it is invoiced, and without other months' corrections. */
export async function readCosts(
  db: Database,
  tenantId: string,
  month: string,
  now: Date,
): Promise<Costs> {
  const account = await readAccount(db, tenantId);
  const digits = minorDigits(account.currency);
  const measures = await readMeasures(db, tenantId, [month], now);

  let forecast = null;
  if (month === monthOf(now)) {
    const lines = linesOfMonth(account, await readForecast(db, tenantId, now), month);
    forecast = amountIn(lines, digits);
  }
  return {
    month,
    currency: account.currency,
    forecast,
    ...costsByTask(linesOfMonth(account, measures, month), measures, digits),
  };
}

/**
 * Gives the function that prices a tenant's running month so far, before tax and without
 * corrections: what a budget is measured against. All tenants are read at once.
 */
export async function readAmountsToDate(db: Database, now: Date) {
  const month = monthOf(now);
  const accounts = new Map((await readAccounts(db, null)).map((account) => [account.id, account]));
  const measuresOf = byTenant(await readMeasures(db, null, [month], now, []));

  return function amountOf(tenantId: string): string {
    const account = accounts.get(tenantId);
    if (!account) throw notFound('tenant', tenantId);
    const digits = minorDigits(account.currency);
    const lines = linesOfMonth(account, measuresOf.get(tenantId) ?? [], month);
    return amountIn(lines, digits);
  };
}
