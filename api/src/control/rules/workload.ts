import type { Scheduling } from '@sublet/schemas/http/fleet-settings';
import { cpuShares, type TierRules } from './cpu-shares.ts';

/** Measured use this near to a limit is taken to have been held back by it. */
const NEARLY_ALL = 0.9;

/** How one device is scheduled, or would be after a change. */
export interface Schedule {
  fleet: Scheduling;
  /** One for each task. */
  tiers: TierRules[];
}

/** What such devices did lately, under their present schedule. Null where nothing was reported. */
export interface Observed {
  /** Awake time over all time. */
  duty: number | null;
  /** For each task, its ticks over the awake time. */
  used: (number | null)[];
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** The shares when every task wants the CPU all the time. */
export function contendedShares({ fleet, tiers }: Schedule): number[] {
  const contenders = tiers.map((tier) => ({ tier, wants: 1 }));
  return cpuShares(fleet.policy, contenders);
}

/** A task wants what it used, unless it was held back or is unknown: then it wants everything. */
function demands(present: Schedule, { used }: Observed): number[] {
  const isDeviceBusy = sum(used.map((part) => part ?? 0)) >= NEARLY_ALL;
  return contendedShares(present).map((share, position) => {
    const part = used[position] ?? null;
    if (part === null) return 1;
    const isLimited = isDeviceBusy || present.tiers[position]?.kind === 'deadline';
    return isLimited && part >= share * NEARLY_ALL ? 1 : part;
  });
}

function roundMs(schedule: Schedule, present: Scheduling, duty: number | null): number {
  const { fleet, tiers } = schedule;
  if (fleet.policy === 'round_robin') return tiers.length * fleet.sliceMs;

  const hasSlept = present.sleepMs > 0 && duty !== null && duty < 1;
  if (hasSlept && present.policy === 'cooperative') {
    return (present.sleepMs * duty) / (1 - duty) / present.roundsPerWake;
  }
  return sum(tiers.map((tier) => tier.sliceMs));
}

function dutyUnder(schedule: Schedule, present: Scheduling, duty: number | null): number {
  const { sleepMs, roundsPerWake } = schedule.fleet;
  if (sleepMs === 0) return present.sleepMs === 0 ? (duty ?? 1) : 1;

  const awakeMs = roundsPerWake * roundMs(schedule, present, duty);
  return awakeMs / (awakeMs + sleepMs);
}

/** For each task, the ticks that it would be billed in a millisecond, awake or asleep. */
export function tickRates(schedule: Schedule, present: Schedule, observed: Observed): number[] {
  const wanted = demands(present, observed);
  const contenders = schedule.tiers.map((tier, position) => ({
    tier,
    wants: wanted[position] ?? 1,
  }));
  const duty = dutyUnder(schedule, present.fleet, observed.duty);
  return cpuShares(schedule.fleet.policy, contenders).map((share) => share * duty);
}
