import type { DesiredTask } from '@sublet/schemas/mqtt/desired';

export interface BanInForce {
  cause: 'operator' | 'budget';
  expiresAt: Date | null;
}

/** Overlapping bans as a device sees them: one, which lasts as long as the longest. */
export function bannedBy(
  bans: readonly BanInForce[],
): Pick<DesiredTask, 'banned' | 'banCause' | 'bannedUntil'> {
  if (bans.length === 0) return { banned: false };

  const banCause = bans.some(({ cause }) => cause === 'operator') ? 'operator' : 'budget';
  const untilMs = Math.max(...bans.map(({ expiresAt }) => expiresAt?.getTime() ?? Infinity));
  return { banned: true, banCause, ...(untilMs < Infinity && { bannedUntil: untilMs }) };
}
