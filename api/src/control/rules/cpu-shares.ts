import type { TierSettings } from '@sublet/schemas/http/tiers';
import type { SchedulingPolicy, TierKind } from '@sublet/schemas/mqtt/desired';

export type TierRules = Omit<TierSettings, 'name'>;

export interface Contender {
  tier: TierRules;
  /** The part of the awake time that it would use if it were alone, from 0 to 1. */
  wants: number;
}

interface Claim {
  position: number;
  weight: number;
  limit: number;
}

const ORDER_OF_SERVICE: TierKind[] = ['deadline', 'shared', 'spot'];

function claimOf({ tier, wants }: Contender, position: number): Claim {
  if (tier.budgetMs !== null && tier.periodMs !== null) {
    const budget = tier.budgetMs / tier.periodMs;
    return { position, weight: budget, limit: Math.min(wants, budget) };
  }
  return { position, weight: tier.weight, limit: wants };
}

/**
 * Each task's part of a device's awake time, from 0 to 1. Deadline budgets come first, shared
 * tiers divide the rest by weight, and spot gets what is left. Round robin ignores all of that.
 */
export function cpuShares(policy: SchedulingPolicy, contenders: Contender[]): number[] {
  if (policy === 'round_robin') return contenders.map(() => 1 / contenders.length);

  const shares = contenders.map(() => 0);
  let free = 1;
  for (const kind of ORDER_OF_SERVICE) {
    // The most easily satisfied go first, so that what they leave passes to the others.
    const claims = contenders
      .flatMap((one, position) => (one.tier.kind === kind ? [claimOf(one, position)] : []))
      .sort((a, b) => a.limit / a.weight - b.limit / b.weight);

    for (const [served, { position, weight, limit }] of claims.entries()) {
      const waitingWeight = claims.slice(served).reduce((sum, claim) => sum + claim.weight, 0);
      const share = Math.min(limit, free * (weight / waitingWeight));
      shares[position] = share;
      free -= share;
    }
  }
  return shares;
}
