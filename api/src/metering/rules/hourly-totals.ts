import type { Activity } from './counting.ts';
import type { CountedUsage } from './epoch.ts';
import { hourShares } from './spans.ts';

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

/** One device's new usage and activity, summed by UTC hour: many reports make few rows. */
export class HourlyTotals {
  readonly usage = new Map<string, HourOfUsage>();
  readonly activity = new Map<number, HourOfActivity>();

  addUsage({ task, tier, ticks, preemptedTicks, over }: CountedUsage): void {
    for (const { hourMs, of } of hourShares(over)) {
      const key = `${task}/${tier}/${hourMs}`;
      const hour = this.usage.get(key) ?? { hourMs, task, tier, ticks: 0, preemptedTicks: 0 };
      hour.ticks += of(ticks);
      hour.preemptedTicks += of(preemptedTicks);
      if (hour.ticks > 0 || hour.preemptedTicks > 0) this.usage.set(key, hour);
    }
  }

  addActivity({ elapsedMs, sleepMs, wakeCycles, over }: Activity): void {
    for (const { hourMs, of } of hourShares([over])) {
      const hour = this.activity.get(hourMs) ?? { hourMs, elapsedMs: 0, sleepMs: 0, wakeCycles: 0 };
      hour.elapsedMs += of(elapsedMs);
      hour.sleepMs += of(sleepMs);
      hour.wakeCycles += of(wakeCycles);
      this.activity.set(hourMs, hour);
    }
  }
}
