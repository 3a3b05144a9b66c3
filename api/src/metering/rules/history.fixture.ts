import { DAY_MS, HOUR_MS } from '@sublet/schemas/durations';
import type { Report } from '@sublet/schemas/mqtt/report';
import fc from 'fast-check';

export const TASKS = ['air', 'noise', 'parking'];

const step = fc.record({
  durationMs: fc.oneof(fc.integer({ min: 1, max: 120_000 }), fc.nat(5 * HOUR_MS)),
  // The last share is idle time.
  shares: fc.array(fc.nat(10), { minLength: TASKS.length + 1, maxLength: TASKS.length + 1 }),
  rebootsFirst: fc.nat(7).map((n) => n === 0),
  /** One delay for each copy that arrives: none when it is lost. */
  delaysMs: fc.array(fc.oneof(fc.nat(500), fc.nat(6 * HOUR_MS)), { maxLength: 3 }),
  clockErrorMs: fc.oneof(
    fc.constant(0),
    fc.integer({ min: -40 * DAY_MS, max: 40 * DAY_MS }),
    fc.constant(-1.79e12),
  ),
  inventedTicks: fc.oneof(fc.constant(0), fc.constant(0), fc.nat(50 * HOUR_MS)),
});

export interface Arrival {
  report: Report;
  receivedAtMs: number;
}

interface Traits {
  startMs: number;
  clock: 'good' | 'none' | 'bad';
  honest: boolean;
}

/** A device's reports as they arrive over a link that loses, repeats and reorders them. */
export function arrivals({ startMs, clock, honest }: Traits): fc.Arbitrary<Arrival[]> {
  return fc.array(step, { minLength: 1, maxLength: 40, size: 'max' }).map((steps) => {
    const arrived: Arrival[] = [];
    let nowMs = startMs;
    let run = { epoch: 'epoch-0', elapsedMs: 0, ticks: TASKS.map(() => 0) };

    steps.forEach(({ durationMs, shares, ...faults }, seq) => {
      if (faults.rebootsFirst) {
        run = { epoch: `epoch-${seq + 1}`, elapsedMs: 0, ticks: TASKS.map(() => 0) };
      }
      const allShares = shares.reduce((sum, share) => sum + share, 0) || 1;
      nowMs += durationMs;
      run.elapsedMs += durationMs;
      run.ticks = run.ticks.map((ticks, n) => {
        const invented = honest || n > 0 ? 0 : faults.inventedTicks;
        return ticks + invented + Math.floor((durationMs * (shares[n] ?? 0)) / allShares);
      });

      const times = { good: nowMs, none: undefined, bad: nowMs + faults.clockErrorMs };
      const report = {
        epoch: run.epoch,
        seq,
        elapsedMs: run.elapsedMs,
        time: times[clock],
        tasks: TASKS.map((task, n) => ({ task, tier: 'standard', ticks: run.ticks[n] ?? 0 })),
      };
      for (const delayMs of faults.delaysMs) {
        arrived.push({ report, receivedAtMs: nowMs + delayMs });
      }
    });
    return arrived.sort((a, b) => a.receivedAtMs - b.receivedAtMs);
  });
}

/** A task's ticks in the highest report of each epoch, summed. */
export function highestTotal(arrived: Arrival[], task: string): number {
  const highest = new Map<string, Report>();
  for (const { report } of arrived) {
    if (report.seq > (highest.get(report.epoch)?.seq ?? -1)) highest.set(report.epoch, report);
  }
  const entries = [...highest.values()].flatMap(({ tasks }) => tasks);
  return entries.filter((entry) => entry.task === task).reduce((sum, { ticks }) => sum + ticks, 0);
}
