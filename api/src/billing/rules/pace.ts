import { HOUR_MS } from '@sublet/schemas/durations';
import { endOfMonth, monthOf } from '@sublet/schemas/months';
import { type Exact, exact } from '../../pricing/rules/exact.ts';

/** The ticks in the rest of the month, at the pace of those counted since `sinceMs`. */
export function ticksToCome(recentTicks: bigint, sinceMs: number, now: Date): Exact {
  // A task's first minutes say too little to be multiplied up.
  const observedMs = Math.max(now.getTime() - sinceMs, HOUR_MS);
  const remainingMs = endOfMonth(monthOf(now)).getTime() - now.getTime();
  return exact((recentTicks * BigInt(remainingMs)) / BigInt(observedMs));
}
