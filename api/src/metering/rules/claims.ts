import type { HoldCause } from '@sublet/schemas/http/holds';
import {
  type Baseline,
  type Counters,
  type DeviceFacts,
  type Mark,
  type Placement,
  placementsOf,
  raised,
} from './epoch.ts';
import { SLICE_SLACK_MS } from './limits.ts';
import { clip, lengthMs, shareOf, type Span, totalMs } from './spans.ts';

/** A report's entry that differs from its mark. */
export interface Claim {
  mark: Mark;
  reported: Counters;
  since: Baseline;
  span: Span;
}

export interface Admission {
  claim: Claim;
  placed: Span[];
  /** The rest of the claim's new ticks are written off. */
  billableTicks: number;
}

export interface Verdicts {
  admitted: Admission[];
  held: { claim: Claim; cause: HoldCause; billableTicks?: number }[];
}

interface Context {
  device: DeviceFacts;
  /** The desired version that the device had confirmed before this report. */
  versionBefore: number;
  /** How long a report that is dated at receipt is thought to have been under way. */
  delayMs: number;
  /** The epoch's `countedTicks` before this report. */
  countedTicks: number;
  /** The time since the epoch's previous report. */
  latestSpan: Span;
}

export function newTicksOf({ reported, mark }: Claim): number {
  return reported.ticks - mark.ticks;
}

export function awaitsReview({ hold }: Mark, device: DeviceFacts): boolean {
  return device.isMismatched === true || hold?.awaitsReview === true;
}

/** The first removal of which the device may not have heard when the span began. */
function unheardRemoval(placements: Placement[], span: Span, versionBefore: number) {
  return placements.find(({ toMs, removedInVersion }) => {
    if (removedInVersion === null || toMs >= span.toMs) return false;
    return toMs >= span.fromMs || versionBefore < removedInVersion;
  });
}

/** For how long in the span the task may have run on after that removal. */
function lingeringMsAfter(removal: Placement, placed: Span[], span: Span): number {
  const after = { fromMs: Math.max(removal.toMs, span.fromMs), toMs: span.toMs };
  return lengthMs(after) - totalMs(clip(placed, after));
}

/**
 * Dating a delayed report at receipt must not move its ticks past a removal, or they would be
 * written off though they ran in time.
 */
function spanToJudge(span: Span, placements: Placement[], delayMs: number): Span {
  const earlier = { fromMs: span.fromMs - delayMs, toMs: span.toMs - delayMs };
  const wasPlacedLonger = totalMs(clip(placements, earlier)) > totalMs(clip(placements, span));
  return wasPlacedLonger ? earlier : span;
}

function judgeAlone(claim: Claim, context: Context): Admission | HoldCause {
  const { mark } = claim;
  const newTicks = newTicksOf(claim);
  if (newTicks < 0) return 'counter_fell';

  const placements = placementsOf(context.device, mark.task);
  const hasEnded = placements.some(({ toMs }) => toMs < claim.span.toMs);
  const span = hasEnded ? spanToJudge(claim.span, placements, context.delayMs) : claim.span;
  const placed = clip(placements, span);
  const placedMs = totalMs(placed);
  const removal = unheardRemoval(placements, span, context.versionBefore);
  const lingeringMs = removal ? lingeringMsAfter(removal, placed, span) : 0;
  const runnableMs = placedMs + lingeringMs;

  if (runnableMs === 0) return 'not_placed';
  if (!context.device.tiersByTask.get(mark.task)?.has(mark.tier)) return 'tier_not_given';
  if (newTicks > lengthMs(span) + SLICE_SLACK_MS) return 'exceeds_span';
  if (newTicks > runnableMs + SLICE_SLACK_MS) return 'exceeds_placement';
  return { claim, placed, billableTicks: shareOf(newTicks, placedMs, runnableMs) };
}

/**
 * What would have been counted by now, had the device been trusted. It is added up report by
 * report: a share of the hold's whole span would shrink with every minute after a removal.
 */
function billableIfTrusted({ claim, billableTicks }: Admission, context: Context): number {
  const { hold } = claim.mark;
  if (hold?.billableTicks === undefined) return billableTicks;

  const mark = raised(claim.mark, hold.reported);
  const latest = judgeAlone({ ...claim, mark, span: context.latestSpan }, context);
  if (typeof latest !== 'string') return hold.billableTicks + latest.billableTicks;
  return latest === 'not_placed' ? hold.billableTicks : billableTicks;
}

/** Groups those whose spans begin together. Unless some were held, that is all of them. */
function byLatestStart(candidates: Admission[]): Admission[][] {
  const firstMs = candidates[0]?.claim.span.fromMs;
  if (candidates.every(({ claim }) => claim.span.fromMs === firstMs)) return [candidates];

  const startsMs = new Set(candidates.map(({ claim }) => claim.span.fromMs));
  return [...startsMs]
    .sort((a, b) => b - a)
    .map((startMs) => candidates.filter(({ claim }) => claim.span.fromMs === startMs));
}

/**
 * Tasks share one CPU, so their ticks together must fit the span. Claims that were already held
 * cover longer spans. Those are tried last, so that they cannot hold up their co-tenants.
 */
function judgeTogether(candidates: Admission[], context: Context, verdicts: Verdicts): void {
  let admittedTicks = 0;

  for (const peers of byLatestStart(candidates)) {
    const peerTicks = peers.reduce((sum, { claim }) => sum + newTicksOf(claim), 0);
    const fits = peers.every(({ claim }) => {
      const countedMeanwhile = context.countedTicks - claim.since.countedTicks;
      return countedMeanwhile + admittedTicks + peerTicks <= lengthMs(claim.span) + SLICE_SLACK_MS;
    });

    if (fits) {
      for (const peer of peers) {
        const { claim } = peer;
        // Judged last, so that this cause never hides ticks that are also implausible.
        if (awaitsReview(claim.mark, context.device)) {
          const billableTicks = billableIfTrusted(peer, context);
          verdicts.held.push({ claim, cause: 'attestation_failed', billableTicks });
        } else {
          verdicts.admitted.push(peer);
        }
      }
      admittedTicks += peerTicks;
    } else {
      for (const { claim } of peers) verdicts.held.push({ claim, cause: 'exceeds_span' });
    }
  }
}

/** Decides which claims are counted now, and which wait for review. */
export function judge(claims: Claim[], context: Context): Verdicts {
  const verdicts: Verdicts = { admitted: [], held: [] };
  const candidates: Admission[] = [];
  for (const claim of claims) {
    const verdict = judgeAlone(claim, context);
    if (typeof verdict === 'string') verdicts.held.push({ claim, cause: verdict });
    else candidates.push(verdict);
  }
  judgeTogether(candidates, context, verdicts);
  return verdicts;
}
