import type { HoldCause } from '@sublet/schemas/http/holds';
import type { Span } from './spans.ts';

// These shapes are stored as JSON in `epochs.state`: a change to them needs a migration.

export interface Counters {
  ticks: number;
  slices: number;
  preemptions: number;
  preemptedTicks: number;
}

/** Where in an epoch the usage of an entry begins. */
export interface Baseline {
  elapsedMs: number;
  /** The epoch's `countedTicks` at that point. */
  countedTicks: number;
}

export interface Hold {
  cause: HoldCause;
  reported: Counters;
  since: Baseline;
  span: Span;
  /** It covers time in which the device was mismatched, so no later report can release it. */
  awaitsReview?: true | undefined;
  /** With `attestation_failed`, the part that would have been counted. Absent means all. */
  billableTicks?: number | undefined;
}

/** How far one task's usage in one tier is settled. Its counters never fall. */
export interface Mark extends Counters {
  task: string;
  tier: string;
  hold?: Hold | undefined;
  /** A fallen total that was reviewed, and is not held again while it stays the same. */
  dismissedTicks?: number | undefined;
}

/** All that is remembered of one run of a device's counters, as of its highest report. */
export interface Epoch {
  seq: number;
  elapsedMs: number;
  instantMs: number;
  /** The best estimate so far. */
  startedAtMs: number;
  wakeCycles: number;
  sleepMs: number;
  desiredVersion: number;
  /** Ticks of all tasks that were counted without review. */
  countedTicks: number;
  marks: Mark[];
}

export interface Placement extends Span {
  task: string;
  /** The desired version that ends it; null, with `toMs` infinite, while it lasts. */
  removedInVersion: number | null;
}

/** What the fleet knows of a device. */
export interface DeviceFacts {
  enrolledAtMs: number;
  /** It has failed attestation, so none of its usage is counted without review. */
  isMismatched?: boolean;
  /** In order of their start. */
  placements: readonly Placement[];
  tiersByTask: ReadonlyMap<string, ReadonlySet<string>>;
}

/** The report that ticks came in. For a hold that was accepted, its epoch's highest. */
export interface Origin {
  epoch: string;
  seq: number;
}

/** Ticks to bill, and the time over which to spread them. */
export interface CountedUsage extends Origin {
  task: string;
  tier: string;
  ticks: number;
  preemptedTicks: number;
  over: Span[];
}

/** When the epoch's highest report was sent, as far as can be told. */
export function sentAtMs(epoch: Epoch): number {
  return epoch.startedAtMs + epoch.elapsedMs;
}

export function findMark(marks: readonly Mark[], task: string, tier: string): Mark | undefined {
  return marks.find((mark) => mark.task === task && mark.tier === tier);
}

export function placementsOf(device: DeviceFacts, task: string): Placement[] {
  return device.placements.filter((placement) => placement.task === task);
}

/** The mark once everything up to `reported` is settled, billed or not. */
export function raised(mark: Mark, reported: Counters): Mark {
  return {
    task: mark.task,
    tier: mark.tier,
    ticks: reported.ticks,
    slices: Math.max(mark.slices, reported.slices),
    preemptions: Math.max(mark.preemptions, reported.preemptions),
    preemptedTicks: Math.max(mark.preemptedTicks, reported.preemptedTicks),
  };
}

export function usageOf(
  origin: Origin,
  mark: Mark,
  reported: Counters,
  ticks: number,
  over: Span[],
): CountedUsage {
  const preemptedTicks = Math.max(reported.preemptedTicks - mark.preemptedTicks, 0);
  return {
    epoch: origin.epoch,
    seq: origin.seq,
    task: mark.task,
    tier: mark.tier,
    ticks,
    preemptedTicks: Math.min(preemptedTicks, ticks),
    over,
  };
}
