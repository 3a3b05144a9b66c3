import { DAY_MS } from '@sublet/schemas/durations';
import type { Report } from '@sublet/schemas/mqtt/report';
import type { DeviceFacts, Placement } from './epoch.ts';
import { usageByHour } from './hourly-totals.ts';
import { Ledger } from './ledger.ts';

export const NOON_MS = Date.UTC(2027, 0, 15, 12);
export const LONG_AGO_MS = NOON_MS - 30 * DAY_MS;

export function placed(task: string, change: Partial<Placement> = {}): Placement {
  return { task, fromMs: LONG_AGO_MS, toMs: Infinity, removedInVersion: null, ...change };
}

/** A device on which each placed task has been given the tiers `standard` and `priority`. */
export function factsWith(...placements: Placement[]): DeviceFacts {
  const tiers = new Set(['standard', 'priority']);
  const tiersByTask = new Map(placements.map(({ task }) => [task, tiers]));
  return { enrolledAtMs: LONG_AGO_MS, placements, tiersByTask };
}

export function ledgerWith(...placements: Placement[]): Ledger {
  return new Ledger(factsWith(...placements), null, new Map());
}

/** A report of an epoch that began at noon, from a device with a good clock. */
export function reportAt(
  seq: number,
  elapsedMs: number,
  ticksByTask: Record<string, number>,
  change: Partial<Report> = {},
): Report {
  const tasks = Object.entries(ticksByTask).map(([task, ticks]) => ({
    task,
    tier: 'standard',
    ticks,
  }));
  return { epoch: 'e1', seq, elapsedMs, time: NOON_MS + elapsedMs, tasks, ...change };
}

/** Delivers reports without delay. */
export function deliver(ledger: Ledger, ...reports: Report[]): void {
  for (const report of reports) ledger.takeReport(report, NOON_MS + report.elapsedMs);
}

export function countedTicks(ledger: Ledger, task?: string): number {
  return usageByHour(ledger.usage)
    .filter((hour) => task === undefined || hour.task === task)
    .reduce((sum, hour) => sum + hour.ticks, 0);
}

export function holdsOf(ledger: Ledger) {
  return [...ledger.changedEpochs].flatMap(([epoch, { marks }]) =>
    marks.flatMap(({ task, tier, ticks, hold }) => {
      if (!hold) return [];
      return {
        epoch,
        task,
        tier,
        cause: hold.cause,
        ticks: Math.max(hold.reported.ticks - ticks, 0),
      };
    }),
  );
}
