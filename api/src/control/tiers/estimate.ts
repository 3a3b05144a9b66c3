import { endOfMonth, startOfMonth } from '@sublet/schemas/months';
import { reservedUnits } from '../../billing/bills/reservations.ts';
import { type Account, ownLines, tariffOf } from '../../billing/rules/account.ts';
import { chargeOf, unitsIn } from '../../billing/rules/rating.ts';
import { type Exact, exact, ZERO } from '../../pricing/rules/exact.ts';
import { entryOf, type Load, type Setup } from '../rules/impact.ts';

export const ASSUMPTION =
  "Estimates are for a whole month at this month's prices, before tax, with today's placements " +
  'and no bans. A task uses the CPU as it did in the last 7 days. One that was held back, or has ' +
  'not reported, takes all that it can get. Under round robin every task pays for its whole slice.';

/** A tenant's whole month under a setup, in minor units, by the engine that writes invoices. */
export function estimateMonth(
  account: Account,
  month: string,
  { tasks }: Setup,
  loads: ReadonlyMap<string, Load>,
): bigint {
  const monthMs = endOfMonth(month).getTime() - startOfMonth(month).getTime();
  const quantities = new Map<string, Exact>();
  function add(charge: string, quantity: Exact): void {
    quantities.set(charge, quantity.add(quantities.get(charge) ?? ZERO));
  }

  for (const [id, { deviceCount, ticksPerMs }] of loads) {
    const task = entryOf(tasks, id);
    if (task.tenant !== account.id) continue;

    add(chargeOf(task.tier), exact(BigInt(Math.round(ticksPerMs * monthMs))));
    const sizes = [
      ['stack', task.stackBytes],
      ['memory', task.memoryBytes],
      ['code', task.codeBytes],
      ['secrets', task.secretBytes],
      ['placement', 1],
    ] as const;
    for (const [meter, size] of sizes) {
      const sizeMs = BigInt(size * deviceCount) * BigInt(monthMs);
      add(meter, reservedUnits(meter, String(sizeMs), month));
    }
  }

  const tariff = tariffOf(account, month);
  return unitsIn(ownLines(account, quantities, tariff), tariff.digits);
}
