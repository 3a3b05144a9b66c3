// What one device's reports, and its silence, mean for its part in a rollout.

import { DAY_MS, MINUTE_MS } from '@sublet/schemas/durations';
import type { UpdateState } from '@sublet/schemas/http/rollouts';
import { type DeviceFacts, type Target, whySkip } from './eligibility.ts';

export const FAILURES_BEFORE_REST = 3;
export const REST_MS = DAY_MS;
/** How long a device that seems reachable may leave an offer unheard, and then stands aside. */
export const UNHEARD_OFFER_MS = 5 * MINUTE_MS;
/** After this many in a row it counts as absent, until it confirms its desired state. */
export const MAX_UNHEARD_OFFERS = 3;
/** From a sleeper's offer to its latest report is at most this share of what it announced. */
const WAKING_SHARE = 0.6;

export interface Part {
  rollout: string;
  state: UpdateState;
  attempt: number | null;
  hasOffer: boolean;
  receivedBytes: number;
  offeredAt: Date | null;
  progressAt: Date | null;
}

export interface Sighting extends DeviceFacts {
  isReachable: boolean;
  onTrial: boolean;
  confirmedVersion: number;
  saidAttempt: number | null;
  saidStage: string | null;
  saidBytes: number | null;
  saidReason: string | null;
}

export interface Outcome {
  state: UpdateState;
  reason?: string;
  receivedBytes?: number;
  notBefore?: Date;
}

interface Terms {
  release: Target;
  timeoutSeconds: number;
  now: Date;
}

/** What it says of any other attempt is old news. */
function stageOf(part: Part, device: Sighting, release: Target): string | null {
  if (part.attempt === null) return null;
  const said = device.saidAttempt === part.attempt ? device.saidStage : null;
  const isOnTrial = device.onTrial && device.digest === release.digest;
  return isOnTrial && said !== 'failed' ? 'installing' : said;
}

function whileUnheard(part: Part, device: Sighting, now: Date): Outcome | undefined {
  if (!device.isReachable) return { state: 'queued' };
  const heldMs = now.getTime() - (part.offeredAt ?? now).getTime();
  if (heldMs < UNHEARD_OFFER_MS + device.sleepMs * WAKING_SHARE) return undefined;
  const notBefore = new Date(now.getTime() + UNHEARD_OFFER_MS);
  return { state: 'queued', reason: 'unheard', notBefore };
}

function whileUnderWay(part: Part, device: Sighting, terms: Terms): Outcome | undefined {
  const { release, timeoutSeconds, now } = terms;
  const stage = stageOf(part, device, release);
  if (device.isRevoked) return { state: 'skipped', reason: 'revoked' };

  if (stage === 'installing') {
    if (part.state !== stage) return { state: stage, receivedBytes: release.sizeBytes };
  } else if (release.isWithdrawn) {
    return { state: 'skipped', reason: 'release_withdrawn' };
  } else if (!part.hasOffer) {
    return { state: 'queued' };
  } else if (stage === 'downloading') {
    const receivedBytes = Math.min(device.saidBytes ?? 0, release.sizeBytes);
    if (part.state !== stage || receivedBytes > part.receivedBytes) {
      return { state: stage, receivedBytes };
    }
  }

  if (part.progressAt === null) {
    const hasHeard = part.attempt !== null && device.confirmedVersion >= part.attempt;
    return hasHeard ? { state: part.state } : whileUnheard(part, device, now);
  }
  const allowedMs = timeoutSeconds * 1000 + 2 * device.sleepMs;
  const isLate = now.getTime() - part.progressAt.getTime() > allowedMs;
  return isLate ? { state: 'failed', reason: 'timed_out' } : undefined;
}

/** Gives undefined if nothing changes. An outcome that is still under way restarts the timeout. */
export function observe(part: Part, device: Sighting, terms: Terms): Outcome | undefined {
  const { release } = terms;
  if (part.state === 'updated' || part.state === 'skipped') return undefined;
  if (part.offeredAt !== null && device.digest === release.digest && !device.onTrial) {
    return { state: 'updated', receivedBytes: release.sizeBytes };
  }
  if (part.state === 'failed') return undefined;

  const stage = stageOf(part, device, release);
  if (stage === 'failed') return { state: 'failed', reason: device.saidReason ?? 'unknown' };

  // A device can finish its download before it hears that the offer is gone.
  if (stage !== 'installing') {
    if (part.state === 'cancelled') return undefined;
    if (part.state === 'queued') {
      const reason = whySkip(device, release, part.rollout);
      return reason && { state: 'skipped', reason };
    }
  }
  return whileUnderWay(part, device, terms);
}
