import type { DesiredTier, SchedulingPolicy, TierKind } from '@sublet/schemas/mqtt/desired';

/** Shares are parts of awake time, from 0 to 1. */
export interface Demand {
  tier: DesiredTier;
  /** What the task would use on a device of its own. */
  wanted: number;
  /** The part of the time in which it was allowed to run. */
  allowed: number;
}

interface Claim {
  weight: number;
  limit: number;
  share: number;
}

/** The scheduler and the radio take the rest. */
export const LEASABLE_SHARE = 0.95;

const PRECEDENCE: TierKind[] = ['deadline', 'shared', 'spot'];

/** Divides by weight, passing on what a claim cannot use. Gives what is left. */
function divide(capacity: number, claims: Claim[]): number {
  let left = capacity;
  let weightLeft = claims.reduce((sum, { weight }) => sum + weight, 0);
  const modestFirst = claims.toSorted((a, b) => a.limit / a.weight - b.limit / b.weight);
  for (const claim of modestFirst) {
    claim.share = Math.min(claim.limit, (left * claim.weight) / weightLeft);
    left = Math.max(0, left - claim.share);
    weightLeft -= claim.weight;
  }
  return left;
}

function claimOf({ tier, wanted, allowed }: Demand, policy: SchedulingPolicy) {
  // A task that finishes early idles its slice out, so what it wants makes no difference.
  if (policy === 'round_robin') return { kind: 'shared', weight: 1, limit: allowed, share: 0 };

  const { kind, weight, budgetMs, periodMs } = tier;
  const budget = budgetMs !== undefined && periodMs ? budgetMs / periodMs : 1;
  const limit = Math.min(wanted, budget) * allowed;
  return { kind, weight: Math.max(1, weight), limit, share: 0 };
}

/** The share that each demand is billed for, in the same order. */
export function shareCpu(demands: Demand[], policy: SchedulingPolicy): number[] {
  const claims = demands.map((demand) => claimOf(demand, policy));
  let left = LEASABLE_SHARE;
  for (const kind of PRECEDENCE) {
    const ofKind = claims.filter((claim) => claim.kind === kind);
    left = divide(left, ofKind);
  }
  return claims.map(({ share }) => share);
}
