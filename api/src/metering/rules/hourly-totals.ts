import type { Activity } from './counting.ts';
import type { CountedUsage } from './epoch.ts';
import { hourShares, partOf } from './spans.ts';

export interface HourOfUsage {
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

/** One device's usage, summed by UTC hour: many reports make few rows. */
export function usageByHour(counted: readonly CountedUsage[]): HourOfUsage[] {
  const hours = new Map<number, HourOfUsage[]>();
  const all: HourOfUsage[] = [];

  for (const { task, tier, ticks, preemptedTicks, over } of counted) {
    for (const share of hourShares(over)) {
      const { hourMs } = share;
      const inHour = hours.get(hourMs) ?? [];
      let usage = inHour.find((other) => other.task === task && other.tier === tier);
      if (!usage) {
        usage = { hourMs, task, tier, ticks: 0, preemptedTicks: 0 };
        inHour.push(usage);
        hours.set(hourMs, inHour);
        all.push(usage);
      }
      usage.ticks += partOf(ticks, share);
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
