// What a rollout as a whole does next.

import type {
  RolloutAction,
  RolloutSettings,
  RolloutState,
  UpdateCounts,
  UpdateState,
} from '@sublet/schemas/http/rollouts';
import { devicesInWords } from '@sublet/schemas/words';
import type { RolloutRow, Tally } from '../tables.ts';
import { countsOf, underWay } from './counts.ts';

export type Course = Pick<
  RolloutRow,
  'state' | 'settings' | 'wave' | 'last_wave' | 'wave_started_at' | 'soak_started_at'
>;

/** Whether a queued device could be offered the update now. */
export interface Reach {
  inThisWave: boolean;
  inLaterWaves: boolean;
}

export type Step =
  | { kind: 'halt'; reason: string }
  | { kind: 'replace_canary' | 'soak' | 'await_approval' | 'open_wave' | 'complete' };

function resultsOf(tallies: Tally[], wave?: number) {
  const counted = tallies.filter((tally) => !tally.is_excused);
  const { updated, failed, crashing } = countsOf(counted, wave);
  return { sample: updated + failed, failures: failed + crashing, crashing };
}

function pastThreshold(tallies: Tally[], settings: RolloutSettings, wave?: number) {
  const { sample, failures, crashing } = resultsOf(tallies, wave);
  if (sample < settings.minSample) return undefined;
  if (failures * 100 <= settings.failurePercent * sample) return undefined;

  const where = wave === undefined ? '' : ` in wave ${wave}`;
  const what = crashing > 0 ? 'failed or have tasks that crash more' : 'failed';
  return `${failures} of ${devicesInWords(sample)}${where} ${what}, which is over the limit of ${settings.failurePercent}%.`;
}

function isUnproved(tallies: Tally[]): boolean {
  return countsOf(tallies).updated === 0;
}

/** A late wave is judged alone too, or the successes before it would hide its failures. */
function whyHalt({ settings, wave }: Course, tallies: Tally[]): string | undefined {
  // Until the first wave opens, any result is a canary's, even if it was replaced as absent.
  const canary = resultsOf(tallies, wave === 0 ? undefined : 0);
  if (canary.failures > canary.crashing) return 'A canary failed to update.';
  if (canary.crashing > 0) return 'Tasks on a canary crash more since the update.';
  // A rollout that began with nobody to update has had no canary.
  if (isUnproved(tallies) && resultsOf(tallies).failures > 0) {
    return 'A device failed before any had updated.';
  }
  return pastThreshold(tallies, settings) ?? pastThreshold(tallies, settings, wave);
}

function hasLasted(since: Date, seconds: number, now: Date): boolean {
  return now.getTime() - since.getTime() >= seconds * 1000;
}

function afterWave(course: Course, tallies: Tally[], now: Date): Step | undefined {
  const { settings, wave, soak_started_at } = course;
  const isLast = wave === course.last_wave;
  // No more results are coming, so a small rollout is judged on those that it has.
  const reason = isLast ? pastThreshold(tallies, { ...settings, minSample: 1 }) : undefined;
  if (reason) return { kind: 'halt', reason };

  if (countsOf(tallies, wave).updated > 0) {
    if (soak_started_at === null) return { kind: 'soak' };
    if (!hasLasted(soak_started_at, settings.soakSeconds, now)) return undefined;
  }
  if (isLast) return { kind: 'complete' };
  return { kind: settings.needsApproval ? 'await_approval' : 'open_wave' };
}

export function nextStep(
  course: Course,
  tallies: Tally[],
  reach: Reach,
  now: Date,
): Step | undefined {
  if (course.state === 'halted' || course.state === 'aborted') return undefined;
  const reason = whyHalt(course, tallies);
  if (reason) return { kind: 'halt', reason };
  if (course.state !== 'running') return undefined;

  const counts = countsOf(tallies, course.wave);
  if (underWay(counts) > 0 || reach.inThisWave) return undefined;
  const hasWaited = hasLasted(course.wave_started_at, course.settings.waitSeconds, now);
  if (counts.queued > 0 && !hasWaited) return undefined;

  // Nothing goes past the canary until a device has proved the release.
  if (course.wave === 0 && counts.updated === 0 && countsOf(tallies).queued > 0) {
    return reach.inLaterWaves ? { kind: 'replace_canary' } : undefined;
  }
  return afterWave(course, tallies, now);
}

/** How many more devices, of this wave or earlier ones, may be offered the update now. */
export function freeSlots({ state, settings }: Course, tallies: Tally[]): number {
  if (state !== 'running' && state !== 'completed') return 0;
  const { canary, maxConcurrent } = settings;
  const limit = isUnproved(tallies) ? Math.min(canary, maxConcurrent) : maxConcurrent;
  return Math.max(limit - underWay(countsOf(tallies)), 0);
}

/** The devices that lose their offer in each state. One that is installing cannot be stopped. */
export const stoppedBy: Record<RolloutState, UpdateState[]> = {
  running: [],
  completed: [],
  awaiting_approval: ['offered'],
  paused: ['offered'],
  halted: ['offered', 'downloading'],
  aborted: ['queued', 'offered', 'downloading'],
};

export function actionsOf(
  { state, return_of }: Pick<RolloutRow, 'state' | 'return_of'>,
  counts: UpdateCounts,
  isFleetRelease: boolean,
): RolloutAction[] {
  const mayServe = isFleetRelease || counts.queued + underWay(counts) > 0;
  const isOver = state === 'aborted' || (state === 'completed' && !mayServe);
  const isStopped = state === 'paused' || state === 'halted';
  const allowed: [RolloutAction, boolean][] = [
    ['approve', state === 'awaiting_approval'],
    ['pause', !isOver && !isStopped],
    ['resume', isStopped],
    ['retry', state !== 'aborted' && counts.failed > 0],
    ['abort', !isOver],
    ['return', return_of === null && counts.updated + counts.installing > 0],
  ];
  return allowed.filter(([, isAllowed]) => isAllowed).map(([action]) => action);
}
