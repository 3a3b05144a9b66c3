import type { Report, TaskEntry } from '@sublet/schemas/mqtt/report';
import { awaitsReview, type Claim, judge, newTicksOf } from './claims.ts';
import {
  type CountedUsage,
  type Counters,
  type DeviceFacts,
  type Epoch,
  findMark,
  type Mark,
  raised,
  sentAtMs,
  usageOf,
} from './epoch.ts';
import { dateReport, type Dating, whileKnown } from './instant.ts';
import { MAX_DURATION_MS, MAX_TIMER_DRIFT } from './limits.ts';
import { lengthMs, shareOf, type Span } from './spans.ts';

/** How the device's own time passed since its previous report. */
export interface Activity {
  elapsedMs: number;
  sleepMs: number;
  wakeCycles: number;
  over: Span;
}

export interface Count {
  epoch: Epoch;
  clockFlagged: boolean;
  usage: CountedUsage[];
  writtenOff: { task: string; ticks: number }[];
  activity: Activity;
}

export interface Circumstances {
  device: DeviceFacts;
  receivedAtMs: number;
  /** The desired version in the device's live state, for want of an earlier report in the epoch. */
  confirmedVersion: number;
}

function epochBefore(report: Report, confirmedVersion: number): Epoch {
  return {
    seq: -1,
    elapsedMs: 0,
    instantMs: -Infinity,
    startedAtMs: Infinity,
    wakeCycles: 0,
    sleepMs: 0,
    desiredVersion: Math.min(confirmedVersion, report.desiredVersion ?? 0),
    countedTicks: 0,
    marks: [],
  };
}

function zeroMark({ task, tier }: TaskEntry): Mark {
  return { task, tier, ticks: 0, slices: 0, preemptions: 0, preemptedTicks: 0 };
}

function countersOf(entry: TaskEntry): Counters {
  return {
    ticks: entry.ticks,
    slices: entry.slices ?? 0,
    preemptions: entry.preemptions ?? 0,
    preemptedTicks: entry.preemptedTicks ?? 0,
  };
}

/** The time from an earlier `elapsedMs` to the epoch's latest report. It is never empty. */
function spanSince(elapsedMs: number, epoch: Epoch): Span {
  const durationMs = Math.min(Math.max(epoch.elapsedMs - elapsedMs, 1), MAX_DURATION_MS);
  return { fromMs: epoch.instantMs - durationMs, toMs: epoch.instantMs };
}

function putMark(epoch: Epoch, mark: Mark): void {
  const index = epoch.marks.findIndex(({ task, tier }) => task === mark.task && tier === mark.tier);
  epoch.marks[index === -1 ? epoch.marks.length : index] = mark;
}

function activityBetween(before: Epoch, after: Epoch, device: DeviceFacts): Activity {
  const span = spanSince(before.elapsedMs, after);
  const over = whileKnown(span, device);

  const sleepMs = Math.min(after.sleepMs - before.sleepMs, lengthMs(span));
  return {
    elapsedMs: Math.min(after.elapsedMs - before.elapsedMs, lengthMs(over)),
    sleepMs: shareOf(sleepMs, lengthMs(over), lengthMs(span)),
    wakeCycles: Math.min(after.wakeCycles - before.wakeCycles, lengthMs(span)),
    over,
  };
}

/** A clock settles the epoch's start. Without one, delay can only make the start seem later. */
function estimateStartMs(before: Epoch, elapsedMs: number, { instantMs, byDeviceClock }: Dating) {
  const impliedMs = instantMs - elapsedMs;
  if (byDeviceClock) return impliedMs;
  const driftMs = Math.floor((elapsedMs - before.elapsedMs) * MAX_TIMER_DRIFT);
  return Math.min(impliedMs, before.startedAtMs + driftMs);
}

function advance(before: Epoch, report: Report, dating: Dating): Epoch {
  const elapsedMs = Math.max(before.elapsedMs, report.elapsedMs);
  return {
    seq: report.seq,
    elapsedMs,
    instantMs: dating.instantMs,
    startedAtMs: estimateStartMs(before, elapsedMs, dating),
    wakeCycles: Math.max(before.wakeCycles, report.wakeCycles ?? 0),
    sleepMs: Math.max(before.sleepMs, report.sleepMs ?? 0),
    desiredVersion: Math.max(before.desiredVersion, report.desiredVersion ?? 0),
    countedTicks: before.countedTicks,
    marks: [...before.marks],
  };
}

/** Counts a report whose `seq` is the highest yet in its epoch. `previous` is left as it was. */
export function countReport(
  report: Report,
  previous: Epoch | undefined,
  { device, receivedAtMs, confirmedVersion }: Circumstances,
): Count {
  const before = previous ?? epochBefore(report, confirmedVersion);
  const dating = dateReport(report.time, {
    receivedAtMs,
    previousInstantMs: before.instantMs,
    device,
  });
  const epoch = advance(before, report, dating);
  const previousReport = { elapsedMs: before.elapsedMs, countedTicks: before.countedTicks };

  const claims: Claim[] = [];
  for (const entry of report.tasks) {
    const mark = findMark(before.marks, entry.task, entry.tier) ?? zeroMark(entry);
    if (entry.ticks !== mark.ticks && entry.ticks !== mark.dismissedTicks) {
      const since = mark.hold?.since ?? previousReport;
      const span = spanSince(since.elapsedMs, epoch);
      claims.push({ mark, reported: countersOf(entry), since, span });
    } else if (mark.hold && mark.hold.cause !== 'counter_fell') {
      // The held ticks are no longer claimed. A fall stays, as evidence that it happened.
      putMark(epoch, { ...mark, hold: undefined });
    }
  }

  const { admitted, held } = judge(claims, {
    device,
    versionBefore: before.desiredVersion,
    delayMs: epoch.instantMs - sentAtMs(epoch),
    countedTicks: before.countedTicks,
    latestSpan: spanSince(before.elapsedMs, epoch),
  });

  for (const { claim, ...verdict } of held) {
    const { mark, reported, since, span } = claim;
    const lasting = awaitsReview(mark, device) && { awaitsReview: true as const };
    putMark(epoch, { ...mark, hold: { ...verdict, reported, since, span, ...lasting } });
  }

  const usage: CountedUsage[] = [];
  const writtenOff: Count['writtenOff'] = [];
  for (const { claim, placed, billableTicks } of admitted) {
    const { mark, reported } = claim;
    const unbilledTicks = newTicksOf(claim) - billableTicks;
    if (billableTicks > 0) usage.push(usageOf(report, mark, reported, billableTicks, placed));
    if (unbilledTicks > 0) writtenOff.push({ task: mark.task, ticks: unbilledTicks });
    epoch.countedTicks += newTicksOf(claim);
    putMark(epoch, raised(mark, reported));
  }

  const activity = activityBetween(before, epoch, device);
  return { epoch, clockFlagged: dating.clockFlagged, usage, writtenOff, activity };
}
