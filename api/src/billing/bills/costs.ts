import type { Costs } from '@sublet/schemas/http/bills';
import { minorDigits } from '@sublet/schemas/money';
import { monthOf } from '@sublet/schemas/months';
import type { Database } from '../../platform/database.ts';
import { writeUnits } from '../../pricing/rules/exact.ts';
import { linesOfMonth } from '../rules/account.ts';
import { costsByTask } from '../rules/costs.ts';
import { unitsIn } from '../rules/rating.ts';
import { readAccount } from './accounts.ts';
import { readForecast } from './forecast.ts';
import { readMeasures } from './measures.ts';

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
    forecast = writeUnits(unitsIn(lines, digits), digits);
  }
  return {
    month,
    currency: account.currency,
    forecast,
    ...costsByTask(linesOfMonth(account, measures, month), measures, digits),
  };
}

/** The running month's own charges so far, before tax: what a budget is measured against. */
export async function readAmountToDate(db: Database, tenantId: string, now: Date): Promise<string> {
  const month = monthOf(now);
  const account = await readAccount(db, tenantId);
  const digits = minorDigits(account.currency);
  const lines = linesOfMonth(account, await readMeasures(db, tenantId, [month], now), month);
  return writeUnits(unitsIn(lines, digits), digits);
}
