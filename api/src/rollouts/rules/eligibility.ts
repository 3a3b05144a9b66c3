import type { Presence } from '@sublet/schemas/http/device-state';
import type { SkipReason } from '@sublet/schemas/http/rollouts';

export interface Target {
  id: string;
  version: string;
  chip: string;
  digest: string;
  securityVersion: number;
  sizeBytes: number;
  isWithdrawn: boolean;
}

/** What is known of a device. Without an inventory, its chip and digest are null. */
export interface DeviceFacts {
  id: string;
  fleet: string;
  presence: Presence;
  sleepMs: number;
  isArchived: boolean;
  isRevoked: boolean;
  isResting: boolean;
  hasReported: boolean;
  chip: string | null;
  digest: string | null;
  /** Known only if what it runs is a release. */
  securityVersion: number | null;
  takesUpdates: boolean;
  /** It is about to boot another image, or has one on trial. */
  isChanging: boolean;
  /** The rollout, neither completed nor aborted, that it has a part in. */
  liveRollout: string | null;
}

/** A device that has never reported is given the benefit of the doubt, and judged when it does. */
export function whySkip(
  device: DeviceFacts,
  release: Target,
  ownRollout?: string,
): SkipReason | undefined {
  if (device.isArchived) return 'archived';
  if (device.isRevoked) return 'revoked';
  if (device.digest === release.digest && !device.isChanging) return 'already_running';
  if (release.isWithdrawn) return 'release_withdrawn';
  if (device.chip !== null && device.chip !== release.chip) return 'wrong_chip';
  if (device.hasReported && !device.takesUpdates) return 'takes_no_updates';
  if ((device.securityVersion ?? 0) > release.securityVersion) return 'security_version';
  if (device.liveRollout !== null && device.liveRollout !== ownRollout) return 'in_another_rollout';
  if (device.isResting) return 'resting';
  return undefined;
}

/** For a device that `rollout` took from `previous` to `given`. */
export function whyNoReturn(
  device: DeviceFacts,
  { rollout, given, previous }: { rollout: string; given: Target; previous: Target | undefined },
): SkipReason | undefined {
  if (!previous) return 'no_previous_release';
  const runsEither = device.digest === given.digest || device.digest === previous.digest;
  if (!runsEither) return 'runs_another_release';
  return whySkip({ ...device, securityVersion: given.securityVersion }, previous, rollout);
}
