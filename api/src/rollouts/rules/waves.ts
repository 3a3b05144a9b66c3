import { WEEK_S } from '@sublet/schemas/durations';
import type { Presence } from '@sublet/schemas/http/device-state';
import type { NewRollout, RolloutSettings } from '@sublet/schemas/http/rollouts';
import type { DeviceFacts } from './eligibility.ts';

const MAX_DEFAULT_CANARY = 10;
const BASE_WAIT_SECONDS = 900;
const MAX_WAIT_SECONDS = WEEK_S;

/** Who is likeliest to answer soon, so that the absent gather in the last wave. */
const READINESS: Record<Presence, number> = { online: 0, sleeping: 1, offline: 2, never: 3 };

export function settingsFor(
  devices: Pick<DeviceFacts, 'sleepMs'>[],
  chosen: NewRollout['settings'] = {},
): RolloutSettings {
  const longestSleepMs = devices.reduce((longest, { sleepMs }) => Math.max(longest, sleepMs), 0);
  const waitSeconds = BASE_WAIT_SECONDS + 2 * Math.ceil(longestSleepMs / 1000);
  const onePercent = Math.max(Math.floor(devices.length / 100), 1);
  return {
    canary: chosen.canary ?? Math.min(onePercent, MAX_DEFAULT_CANARY),
    waves: chosen.waves ?? [10, 50, 100],
    maxConcurrent: chosen.maxConcurrent ?? 50,
    soakSeconds: chosen.soakSeconds ?? 300,
    needsApproval: chosen.needsApproval ?? false,
    failurePercent: chosen.failurePercent ?? 10,
    minSample: chosen.minSample ?? 10,
    timeoutSeconds: chosen.timeoutSeconds ?? 1800,
    waitSeconds: chosen.waitSeconds ?? Math.min(waitSeconds, MAX_WAIT_SECONDS),
  };
}

/** A return is urgent, and its release has run before: one wave after the canary, soon. */
export function settingsOfReturn(original: RolloutSettings): RolloutSettings {
  const soakSeconds = Math.min(original.soakSeconds, 60);
  return { ...original, waves: [100], needsApproval: false, soakSeconds };
}

/** The canary, then each wave. A wave that would be empty is dropped. */
export function intoWaves<Member extends { device: Pick<DeviceFacts, 'presence'> }>(
  members: Member[],
  { canary, waves }: Pick<RolloutSettings, 'canary' | 'waves'>,
): Member[][] {
  const readiness = ({ device }: Member) => READINESS[device.presence];
  const inOrder = members.toSorted((one, other) => readiness(one) - readiness(other));
  const ends = [canary, ...waves.map((percent) => Math.ceil((members.length * percent) / 100))];

  const result: Member[][] = [];
  let start = 0;
  for (const end of ends) {
    const wave = inOrder.slice(start, end);
    if (wave.length > 0) result.push(wave);
    start += wave.length;
  }
  return result;
}
