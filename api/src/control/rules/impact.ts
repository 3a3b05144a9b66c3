import type { Scheduling } from '@sublet/schemas/http/fleet-settings';
import type { ChangePreview } from '@sublet/schemas/http/tiers';
import type { TierRules } from './cpu-shares.ts';
import { contendedShares, type Observed, type Schedule, tickRates } from './workload.ts';

export interface TaskSetup {
  tenant: string;
  tier: string;
  stackBytes: number;
  memoryBytes: number;
  codeBytes: number;
  secretBytes: number;
}

/** All that an operator can change about scheduling, by id. */
export interface Setup {
  fleets: ReadonlyMap<string, Scheduling>;
  tiers: ReadonlyMap<string, TierRules>;
  tasks: ReadonlyMap<string, TaskSetup>;
}

/** The devices of one fleet that hold the same tasks. */
export interface Mix extends Observed {
  fleet: string;
  tasks: string[];
  deviceCount: number;
}

export interface Proposal {
  before: Setup;
  after: Setup;
}

/** For an id that a foreign key vouches for. */
export function entryOf<Value>(all: ReadonlyMap<string, Value>, id: string): Value {
  const value = all.get(id);
  if (value === undefined) throw new Error(`The setup lacks "${id}"`);
  return value;
}

function scheduleOf(mix: Mix, { fleets, tiers, tasks }: Setup): Schedule {
  return {
    fleet: entryOf(fleets, mix.fleet),
    tiers: mix.tasks.map((task) => entryOf(tiers, entryOf(tasks, task).tier)),
  };
}

export function differ<Flat extends object>(one: Flat, other: Flat): boolean {
  return (Object.keys(one) as (keyof Flat)[]).some((field) => one[field] !== other[field]);
}

export function isTierEdited(tier: string, { before, after }: Proposal): boolean {
  return differ(entryOf(before.tiers, tier), entryOf(after.tiers, tier));
}

export function isTouched({ fleet, tasks }: Mix, proposal: Proposal): boolean {
  const { before, after } = proposal;
  if (differ(entryOf(before.fleets, fleet), entryOf(after.fleets, fleet))) return true;
  return tasks.some((id) => {
    const task = entryOf(before.tasks, id);
    return differ(task, entryOf(after.tasks, id)) || isTierEdited(task.tier, proposal);
  });
}

/** To a hundredth of a percent, so that equal shares compare equal. */
function sharesIn(mix: Mix, setup: Setup): number[] {
  return contendedShares(scheduleOf(mix, setup)).map((share) => Number(share.toFixed(4)));
}

/** One row for each task and pair of shares, with the devices that it holds for. */
export function changedShares(mixes: Mix[], proposal: Proposal): ChangePreview['shares'] {
  const rows = new Map<string, ChangePreview['shares'][number]>();
  for (const mix of mixes) {
    const sharesBefore = sharesIn(mix, proposal.before);
    const sharesAfter = sharesIn(mix, proposal.after);

    for (const [position, task] of mix.tasks.entries()) {
      const before = sharesBefore[position] ?? 0;
      const after = sharesAfter[position] ?? 0;
      if (before === after) continue;

      const key = `${task} ${before} ${after}`;
      const { tenant } = entryOf(proposal.before.tasks, task);
      const deviceCount = mix.deviceCount + (rows.get(key)?.deviceCount ?? 0);
      rows.set(key, { task, tenant, before, after, deviceCount });
    }
  }
  return [...rows.values()].sort(
    (a, b) => a.task.localeCompare(b.task) || b.deviceCount - a.deviceCount,
  );
}

export interface Load {
  deviceCount: number;
  ticksPerMs: number;
}

/** What each placed task would use under `setup`, over all its devices. */
export function loadsByTask(mixes: Mix[], setup: Setup, present: Setup): Map<string, Load> {
  const loads = new Map<string, Load>();
  for (const mix of mixes) {
    const rates = tickRates(scheduleOf(mix, setup), scheduleOf(mix, present), mix);
    for (const [position, task] of mix.tasks.entries()) {
      const load = loads.get(task) ?? { deviceCount: 0, ticksPerMs: 0 };
      load.deviceCount += mix.deviceCount;
      load.ticksPerMs += mix.deviceCount * (rates[position] ?? 0);
      loads.set(task, load);
    }
  }
  return loads;
}
