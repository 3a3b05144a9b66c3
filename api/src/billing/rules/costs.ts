import type { BillLine, Costs } from '@sublet/schemas/http/bills';
import { sumOfUnits, unitsOf, writeUnits } from '../../pricing/rules/exact.ts';
import type { Measure } from './account.ts';
import { amountIn } from './rating.ts';
import { sharesOf } from './shares.ts';

/** A month's own lines, regrouped by task. The tasks and `other` sum to `amount`. */
export function costsByTask(
  lines: BillLine[],
  measures: readonly Measure[],
  digits: number,
): Pick<Costs, 'amount' | 'tasks' | 'other'> {
  const shares = lines
    .filter(({ kind }) => kind === 'usage')
    .flatMap((line) =>
      sharesOf(line, measures, 'task', digits).map((share) => ({
        ...share,
        tier: line.tier,
        meter: line.meter,
      })),
    );
  const amountOf = (some: typeof shares) =>
    writeUnits(sumOfUnits(some.map(({ amount }) => unitsOf(amount, digits))), digits);

  const tasks = [...new Set(shares.map(({ key }) => key))].sort().map((task) => {
    const own = shares.filter(({ key }) => key === task);
    const tiers = own.flatMap(({ tier, quantity, amount }) =>
      tier === null ? [] : { tier, ticks: quantity, amount },
    );
    const measured = measures.filter((measure) => measure.task === task);
    return {
      task,
      amount: amountOf(own),
      reservations: amountOf(own.filter(({ tier }) => tier === null)),
      secrets: amountOf(own.filter(({ meter }) => meter === 'secrets')),
      tiers,
      ticks: String(sumOfUnits(tiers.map(({ ticks }) => BigInt(ticks)))),
      preemptedTicks: String(sumOfUnits(measured.map(({ preemptedTicks }) => preemptedTicks))),
    };
  });

  const others = lines.filter(({ kind }) => kind !== 'usage');
  return {
    amount: amountIn(lines, digits),
    tasks,
    other: amountIn(others, digits),
  };
}
