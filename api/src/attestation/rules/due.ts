import type { Presence } from '@sublet/schemas/http/device-state';
import type { Stage, Verdict } from './standing.ts';

/** A device that is in use and whose firmware can attest. */
export interface Candidate {
  id: string;
  presence: Presence;
  /** It has not confirmed its desired version. */
  isPending: boolean;
  isOnTrial: boolean;
  digest: string;
  /** The size to ask about next, of those known under that digest, or 0. */
  imageBytes: number;
  /** Null until it is first challenged. */
  last: { digest: string; imageBytes: number; stage: Stage; verdict: Verdict } | null;
}

/** Whether its image, or what is known of that, calls for a challenge without waiting. */
export function isDueAtOnce(device: Candidate, isImageNewlyKnown: boolean): boolean {
  const { last } = device;
  if (device.isOnTrial) return false;
  if (last === null || last.stage === 'void') return true;
  if (last.digest !== device.digest || last.imageBytes !== device.imageBytes) return true;
  return isImageNewlyKnown && last.stage === 'answered' && last.verdict !== 'verified';
}

/**
 * An unanswered challenge is left to stand, so that no pending changes pile up. But a device that
 * has confirmed it may have given an answer that was lost, as in a restore, and gives no second.
 */
export function takesScheduledChallenge(device: Candidate): boolean {
  if (device.isOnTrial || device.presence === 'offline') return false;
  return device.last?.stage !== 'open' || !device.isPending;
}
