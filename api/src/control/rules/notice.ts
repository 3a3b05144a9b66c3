import type { Terms } from '@sublet/schemas/http/prices';
import { exact } from '../../pricing/rules/exact.ts';
import { priceOfTier } from '../../pricing/rules/plans.ts';
import { applyPrice } from '../../pricing/rules/price.ts';
import { differ, entryOf, isTierEdited, type Mix, type Proposal } from './impact.ts';

const MAX_TASKS_NAMED = 5;
/** Prices with bands compare only at a quantity. This is about a month of one device's CPU. */
const TICKS_TO_COMPARE = exact(2_600_000_000n);

export interface Explanation {
  /** Made only of the tenant's own tasks and their tiers. */
  text: string;
  /** The same work costs more from now on, whatever the estimate says. */
  isDearer: boolean;
}

function costIn(terms: Terms, tier: string) {
  const price = priceOfTier(terms, tier);
  if (!price) return exact(0n);
  const { usage, fees } = applyPrice(price, TICKS_TO_COMPARE);
  return usage.add(fees);
}

function listed(tasks: string[]): string {
  const unnamed = tasks.length - MAX_TASKS_NAMED;
  const names = [...tasks.slice(0, MAX_TASKS_NAMED), ...(unnamed > 0 ? [`${unnamed} more`] : [])];
  return new Intl.ListFormat('en-GB').format(names);
}

function explainOwnChange(task: string, proposal: Proposal, terms: Terms): Explanation | undefined {
  const before = entryOf(proposal.before.tasks, task);
  const after = entryOf(proposal.after.tasks, task);
  const sentences: string[] = [];

  if (before.tier !== after.tier) {
    sentences.push(`Task ${task} moved from the ${before.tier} tier to the ${after.tier} tier.`);
  }
  if (differ({ ...before, tier: after.tier }, after)) {
    sentences.push(
      `Task ${task} now reserves ${after.stackBytes} bytes of stack, ` +
        `${after.memoryBytes} of memory and ${after.codeBytes} of code.`,
    );
  }
  if (isTierEdited(after.tier, proposal)) {
    sentences.push(
      `The ${after.tier} tier is scheduled differently, so its tasks may run for longer.`,
    );
  }
  if (sentences.length === 0) return undefined;
  const isDearer = costIn(terms, after.tier).gt(costIn(terms, before.tier));
  return { text: sentences.join(' '), isDearer };
}

/** What to tell one tenant about a change, from the mixes that it touches. */
export function explainChange(
  { tenant, terms }: { tenant: string; terms: Terms },
  touched: Mix[],
  proposal: Proposal,
): Explanation {
  const { before, after } = proposal;
  const isOwn = (task: string) => entryOf(before.tasks, task).tenant === tenant;
  const tasks = [...new Set(touched.flatMap((mix) => mix.tasks).filter(isOwn))].sort();

  const [own] = tasks.flatMap((task) => explainOwnChange(task, proposal, terms) ?? []);
  if (own) return own;

  const devices = `Devices that run ${listed(tasks)}`;
  const becomesRoundRobin = touched.some(
    ({ fleet }) =>
      entryOf(before.fleets, fleet).policy !== 'round_robin' &&
      entryOf(after.fleets, fleet).policy === 'round_robin',
  );
  if (becomesRoundRobin) {
    return {
      text: `${devices} switched to round robin, which bills a task for its whole slice even when it finishes early.`,
      isDearer: true,
    };
  }
  return {
    text: `${devices} are scheduled differently, so your tasks may get more CPU time.`,
    isDearer: false,
  };
}
