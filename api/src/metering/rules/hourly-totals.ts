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

/** One device's new usage and activity, summed by UTC hour: many reports make few rows. */
export class HourlyTotals {
  private readonly usageByHour = new Map<number, HourOfUsage[]>();
  readonly activity = new Map<number, HourOfActivity>();

  get usage(): HourOfUsage[] {
    const hours = [...this.usageByHour.values()].flat();
    return hours.filter(({ ticks, preemptedTicks }) => ticks > 0 || preemptedTicks > 0);
  }

  addUsage({ task, tier, ticks, preemptedTicks, over }: CountedUsage): void {
    for (const share of hourShares(over)) {
      const hour = this.usageOf(task, tier, share.hourMs);
      hour.ticks += partOf(ticks, share);
      hour.preemptedTicks += partOf(preemptedTicks, share);
    }
  }

  addActivity({ elapsedMs, sleepMs, wakeCycles, over }: Activity): void {
    for (const share of hourShares([over])) {
      const { hourMs } = share;
      const hour = this.activity.get(hourMs) ?? { hourMs, elapsedMs: 0, sleepMs: 0, wakeCycles: 0 };
      hour.elapsedMs += partOf(elapsedMs, share);
      hour.sleepMs += partOf(sleepMs, share);
      hour.wakeCycles += partOf(wakeCycles, share);
      this.activity.set(hourMs, hour);
    }
  }

  private usageOf(task: string, tier: string, hourMs: number): HourOfUsage {
    const inHour = this.usageByHour.get(hourMs) ?? [];
    const known = inHour.find((usage) => usage.task === task && usage.tier === tier);
    if (known) return known;

    const added = { hourMs, task, tier, ticks: 0, preemptedTicks: 0 };
    this.usageByHour.set(hourMs, [...inHour, added]);
    return added;
  }
}
