import type { Costs } from '@sublet/schemas/http/bills';
import { monthInWords, monthOf } from '@sublet/schemas/months';
import type { Logger } from 'pino';
import { type Database, inSnapshot } from '../../platform/database.ts';
import { wasQueued, queueMail } from '../../platform/mail/outbox.ts';
import { exact } from '../../pricing/rules/exact.ts';
import { type Budget, readBudgets } from '../bills/budgets.ts';
import { readCosts } from '../bills/costs.ts';
import { toTenant } from '../mail/recipients.ts';
import { money } from '../pdf/wording.ts';

/** Highest first: costs that pass both between two checks make one mail. */
const THRESHOLDS_PERCENT = [100n, 80n];

function keyOf({ tenantId, limit }: Budget, month: string, percent: bigint): string {
  return `budget:${tenantId}:${month}:${percent}:${exact(limit).toFraction()}`;
}

function paragraphsOf({ tenantName, limit }: Budget, costs: Costs): string[] {
  const { month, amount, forecast, currency } = costs;
  return [
    `The charges of ${tenantName} for ${monthInWords(month)} have reached ` +
      `${money(amount, currency)} before tax. The budget is ${money(limit, currency)}.`,
    ...(forecast ? [`At this pace the month will cost ${money(forecast, currency)}.`] : []),
  ];
}

function thresholdReached(amount: string, { limit }: Budget): bigint | undefined {
  return THRESHOLDS_PERCENT.find((percent) =>
    exact(amount).gte(exact(limit).mul(percent).div(100n)),
  );
}

async function checkBudget(db: Database, budget: Budget, now: Date): Promise<void> {
  const month = monthOf(now);
  if (exact(budget.limit).equals(0n)) return;
  if (thresholdReached(budget.spent(), budget) === undefined) return;
  if (await wasQueued(db, keyOf(budget, month, 100n))) return;

  const costs = await inSnapshot(db, (snapshot) =>
    readCosts(snapshot, budget.tenantId, month, now),
  );
  const reached = thresholdReached(costs.amount, budget);
  if (reached === undefined) return;

  const mail = {
    key: keyOf(budget, month, reached),
    kind: 'budget',
    about: budget.tenantId,
    ...(await toTenant(db, budget.tenantId)),
    subject: `${budget.tenantName} has used ${reached}% of its budget for ${monthInWords(month)}`,
    paragraphs: paragraphsOf(budget, costs),
  };
  await db.transaction().execute((trx) => queueMail(trx, mail));
}

/** Mails once for each tenant, month, threshold and budget. One failure stops no other tenant. */
export async function alertOnBudgets(db: Database, now: Date, log: Logger): Promise<void> {
  for (const budget of await readBudgets(db, now)) {
    try {
      await checkBudget(db, budget, now);
    } catch (error) {
      log.error({ err: error, tenant: budget.tenantId }, 'A budget could not be checked');
    }
  }
}
