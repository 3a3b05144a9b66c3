import type { Activity } from './counting.ts';
import type { CountedUsage, Origin } from './epoch.ts';
import { hourShares, partOf } from './spans.ts';

/** Its `seq` is that of the last report to add ticks. */
export interface HourOfUsage extends Origin {
  hourMs: number;
  task: string;
  tier: string;
  ticks: number;
  preemptedTicks: number;
}

export interface HourOfActivity {
  hourMs: number;
  elapsedMs: number;
  sleepMs: number;
  wakeCycles: number;
}

/** One device's usage, apart for each epoch. There is always a first group. */
export function groupByEpoch(counted: readonly CountedUsage[]): (readonly CountedUsage[])[] {
  const first = counted[0]?.epoch;
  if (counted.every(({ epoch }) => epoch === first)) return [counted];

  const groups = new Map<string, CountedUsage[]>();
  for (const usage of counted) {
    const group = groups.get(usage.epoch);
    if (group) group.push(usage);
    else groups.set(usage.epoch, [usage]);
  }
  return [...groups.values()];
}

/** One device's usage in one epoch, summed by UTC hour: many reports make few rows. */
export function usageByHour(counted: readonly CountedUsage[]): HourOfUsage[] {
  const hours = new Map<number, HourOfUsage[]>();
  const all: HourOfUsage[] = [];

  for (const { epoch, seq, task, tier, ticks, preemptedTicks, over } of counted) {
    for (const share of hourShares(over)) {
      const { hourMs } = share;
      const inHour = hours.get(hourMs) ?? [];
      let usage = inHour.find((other) => other.task === task && other.tier === tier);
      if (!usage) {
        usage = { hourMs, epoch, seq, task, tier, ticks: 0, preemptedTicks: 0 };
        inHour.push(usage);
        hours.set(hourMs, inHour);
        all.push(usage);
      }
      const part = partOf(ticks, share);
      // An epoch's usage is counted in order of seq.
      if (part > 0) usage.seq = seq;
      usage.ticks += part;
      usage.preemptedTicks += partOf(preemptedTicks, share);
    }
  }
  return all.filter(({ ticks, preemptedTicks }) => ticks > 0 || preemptedTicks > 0);
}

export function activityByHour(activities: readonly Activity[]): HourOfActivity[] {
  const hours = new Map<number, HourOfActivity>();
  for (const { elapsedMs, sleepMs, wakeCycles, over } of activities) {
    for (const share of hourShares([over])) {
      const { hourMs } = share;
      const hour = hours.get(hourMs) ?? { hourMs, elapsedMs: 0, sleepMs: 0, wakeCycles: 0 };
      hour.elapsedMs += partOf(elapsedMs, share);
      hour.sleepMs += partOf(sleepMs, share);
      hour.wakeCycles += partOf(wakeCycles, share);
      hours.set(hourMs, hour);
    }
  }
  return [...hours.values()];
}
