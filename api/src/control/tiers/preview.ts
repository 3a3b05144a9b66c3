import type { ChangePreview } from '@sublet/schemas/http/tiers';
import { monthOf } from '@sublet/schemas/months';
import { readAccounts } from '../../billing/bills/accounts.ts';
import { giveNotice } from '../../billing/notices.ts';
import { money } from '../../billing/pdf/wording.ts';
import { tariffOf } from '../../billing/rules/account.ts';
import type { Database } from '../../platform/database.ts';
import { writeUnits } from '../../pricing/rules/exact.ts';
import { changedShares, entryOf, isTouched, loadsByTask, type Setup } from '../rules/impact.ts';
import { explainChange } from '../rules/notice.ts';
import { ASSUMPTION, estimateMonth } from './estimate.ts';
import { readMixes, readSetup } from './setup.ts';

/** What a change would do. Call it before making the change: `propose` makes it to a copy. */
export async function assess(
  db: Database,
  propose: (present: Setup) => Setup,
  now: Date,
): Promise<ChangePreview> {
  const mixes = await readMixes(db, now);
  const before = await readSetup(db);
  const after = propose(before);
  const proposal = { before, after };

  const touched = mixes.filter((mix) => isTouched(mix, proposal));
  const tasks = touched.flatMap((mix) => mix.tasks);
  const tenants = new Set(tasks.map((task) => entryOf(before.tasks, task).tenant));
  const accounts = (await readAccounts(db, null)).filter(({ id }) => tenants.has(id));

  const month = monthOf(now);
  const loadsBefore = loadsByTask(mixes, before, before);
  const loadsAfter = loadsByTask(mixes, after, before);
  const bills = accounts.flatMap((account) => {
    const { id: tenant, currency } = account;
    const { terms, digits } = tariffOf(account, month);
    const unitsBefore = estimateMonth(account, month, before, loadsBefore);
    const unitsAfter = estimateMonth(account, month, after, loadsAfter);
    const { text, isDearer } = explainChange({ tenant, terms }, touched, proposal);
    if (unitsAfter === unitsBefore && !isDearer) return [];
    return {
      tenant,
      currency,
      before: writeUnits(unitsBefore, digits),
      after: writeUnits(unitsAfter, digits),
      difference: writeUnits(unitsAfter - unitsBefore, digits),
      notified: isDearer || unitsAfter > unitsBefore,
      change: text,
    };
  });

  return {
    deviceCount: touched.reduce((count, mix) => count + mix.deviceCount, 0),
    shares: changedShares(touched, proposal),
    bills,
    assumption: ASSUMPTION,
  };
}

/** Tells the tenants who may pay more, and gives their ids. Call it in the change's transaction. */
export async function notifyTenants(db: Database, impact: ChangePreview, by: string, now: Date) {
  const raised = impact.bills.filter((bill) => bill.notified);
  for (const { tenant, change, before, after, currency } of raised) {
    const estimate = [
      `A month is estimated at ${money(after, currency)} with this change, ` +
        `and at ${money(before, currency)} without it.`,
      impact.assumption,
    ];
    await giveNotice(db, { tenant, change, estimate, by }, now);
  }
  return raised.map(({ tenant }) => tenant);
}
