import type { Revenue, RevenueQuery } from '@sublet/schemas/http/bills';
import { minorDigits } from '@sublet/schemas/money';
import { monthOf, monthsFromTo } from '@sublet/schemas/months';
import type { Database } from '../../platform/database.ts';
import { invalidField } from '../../platform/http/problem.ts';
import { sumOfUnits, unitsOf, writeUnits } from '../../pricing/rules/exact.ts';
import type { Account, Measure } from '../rules/account.ts';
import { type Earning, earningsOf, UNGROUPED } from '../rules/earnings.ts';
import { readAccounts } from './accounts.ts';
import { readForecast } from './forecast.ts';
import { byTenant, readMeasures } from './measures.ts';

const MAX_MONTHS = 24;

type GroupBy = RevenueQuery['groupBy'];

function earned(accounts: Account[], measures: Measure[], months: string[], groupBy: GroupBy) {
  const measuresOf = byTenant(measures);
  return accounts.flatMap((account) =>
    months.flatMap((month) =>
      earningsOf(account, measuresOf.get(account.id) ?? [], month, groupBy),
    ),
  );
}

async function readCredits(db: Database, { from, to, groupBy }: RevenueQuery): Promise<Earning[]> {
  const notes = await db
    .selectFrom('invoices')
    .select(['tenant_id', 'month', 'currency', 'subtotal'])
    .where('credits_id', 'is not', null)
    .where('voided_at', 'is', null)
    .where((eb) => eb.between('month', from, to))
    .execute();
  return notes.map(({ tenant_id, month, currency, subtotal }) => ({
    currency,
    month,
    key: groupBy === 'tenant' ? tenant_id : UNGROUPED.credits.key,
    units: unitsOf(subtotal, minorDigits(currency)),
  }));
}

async function readLabels(db: Database, groupBy: GroupBy): Promise<Map<string, string>> {
  const named = await db.selectFrom(`${groupBy}s`).select(['id as key', 'name as label']).execute();
  return new Map([...named, ...Object.values(UNGROUPED)].map(({ key, label }) => [key, label]));
}

function unitsOfAll(earnings: Earning[]): bigint {
  return sumOfUnits(earnings.map(({ units }) => units));
}

function overMonths(earnings: Earning[], months: string[], digits: number) {
  const points = months.map((month) => unitsOfAll(earnings.filter((part) => part.month === month)));
  return {
    total: writeUnits(sumOfUnits(points), digits),
    points: points.map((units) => writeUnits(units, digits)),
  };
}

function largestFirst(earnings: Earning[]): [string, Earning[]][] {
  const groups = new Map<string, Earning[]>();
  for (const part of earnings) {
    const group = groups.get(part.key);
    if (group) group.push(part);
    else groups.set(part.key, [part]);
  }
  return [...groups].sort(([, a], [, b]) => Number(unitsOfAll(b) - unitsOfAll(a)));
}

/** Currencies are never added together: each has a block of its own. */
export async function readRevenue(db: Database, query: RevenueQuery, now: Date): Promise<Revenue> {
  const months = monthsFromTo(query.from, query.to);
  if (months.length === 0) throw invalidField('to', 'must not be before from');
  if (months.length > MAX_MONTHS) throw invalidField('to', `makes over ${MAX_MONTHS} months`);

  const running = monthOf(now);
  const begun = months.filter((month) => month <= running);
  const accounts = await readAccounts(db, null);
  const measures = await readMeasures(
    db,
    null,
    begun,
    now,
    query.groupBy === 'fleet' ? ['fleet'] : [],
  );
  const earnings = [
    ...earned(accounts, measures, begun, query.groupBy),
    ...(await readCredits(db, query)),
  ];
  const expected = months.includes(running)
    ? earned(accounts, await readForecast(db, null, now), [running], 'tenant')
    : undefined;
  const labels = await readLabels(db, query.groupBy);

  const currencies = [...new Set(earnings.map(({ currency }) => currency))].sort();
  return {
    months,
    currencies: currencies.map((currency) => {
      const digits = minorDigits(currency);
      const inCurrency = (parts: Earning[]) => parts.filter((part) => part.currency === currency);
      return {
        currency,
        ...overMonths(inCurrency(earnings), months, digits),
        forecast: expected ? writeUnits(unitsOfAll(inCurrency(expected)), digits) : null,
        series: largestFirst(inCurrency(earnings)).map(([key, parts]) => ({
          key,
          label: labels.get(key) ?? key,
          ...overMonths(parts, months, digits),
        })),
      };
    }),
  };
}
