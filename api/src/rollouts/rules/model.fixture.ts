// A rollout in memory, in which the rules meet devices and an operator that do anything at any time.

import type { RolloutSettings } from '@sublet/schemas/http/rollouts';
import type { Tally } from '../tables.ts';
import { type Course, freeSlots, nextStep, type Step, stoppedBy } from './course.ts';
import { UNDER_WAY } from './counts.ts';
import type { Target } from './eligibility.ts';
import { observe, type Part, type Sighting } from './progress.ts';
import { intoWaves } from './waves.ts';

export const release: Target = {
  id: 'next',
  version: '2',
  chip: 'linux',
  digest: 'new',
  securityVersion: 0,
  sizeBytes: 1000,
  isWithdrawn: false,
};

export function onlineDevice(id: string): Sighting {
  return {
    id,
    fleet: 'default',
    presence: 'online',
    sleepMs: 0,
    isArchived: false,
    isRevoked: false,
    isResting: false,
    hasReported: true,
    chip: 'linux',
    digest: 'old',
    securityVersion: 0,
    takesUpdates: true,
    isChanging: false,
    liveRollout: null,
    isReachable: true,
    onTrial: false,
    confirmedVersion: 0,
    saidAttempt: null,
    saidStage: null,
    saidBytes: null,
    saidReason: null,
  };
}

export const queuedPart: Part = {
  rollout: 'r',
  state: 'queued',
  attempt: null,
  hasOffer: false,
  receivedBytes: 0,
  offeredAt: null,
  progressAt: null,
};

type Member = Part & { device: Sighting; wave: number; isExcused: boolean };

/** Takes a device one step further with whatever it is offered. */
export function proceed({ device, hasOffer, attempt }: Member): void {
  if (device.onTrial) {
    Object.assign(device, { onTrial: false, saidAttempt: null, saidStage: null });
  } else if (hasOffer && attempt !== device.saidAttempt) {
    Object.assign(device, { saidAttempt: attempt, saidStage: 'downloading' });
  } else if (hasOffer && device.saidStage === 'downloading') {
    Object.assign(device, { saidStage: 'installing', digest: release.digest, onTrial: true });
  }
}

export function fail({ device }: Member): void {
  if (device.saidStage === null) return;
  Object.assign(device, { saidStage: 'failed', digest: 'old', onTrial: false });
}

export class Model {
  now = new Date(0);
  readonly course: Course;
  readonly members: Member[];
  private attempts = 0;

  constructor(size: number, settings: RolloutSettings) {
    const devices = Array.from({ length: size }, (_, id) => ({ device: onlineDevice(`${id}`) }));
    const waves = intoWaves(devices, settings);
    this.members = waves.flatMap((members, wave) =>
      members.map(({ device }) => ({ ...queuedPart, device, wave, isExcused: false })),
    );
    const times = { wave_started_at: this.now, soak_started_at: null };
    this.course = { state: 'running', settings, wave: 0, last_wave: waves.length - 1, ...times };
  }

  act(action: 'pause' | 'resume' | 'approve'): void {
    const { course } = this;
    if (action === 'pause' && course.state === 'running') course.state = 'paused';
    if (action === 'approve' && course.state === 'awaiting_approval') this.take('open_wave');
    if (action === 'resume' && (course.state === 'paused' || course.state === 'halted')) {
      const failed = this.members.filter(({ state }) => state === 'failed');
      if (course.state === 'halted') failed.forEach((member) => (member.isExcused = true));
      course.state = 'running';
    }
  }

  /** Gives the devices that were offered the update. */
  round(): Member[] {
    const { course, now } = this;
    for (const member of this.members) {
      const outcome = observe(member, member.device, { release, now, ...course.settings });
      if (outcome) this.move(member, outcome.state);
    }
    for (let step = this.decide(); step; step = this.decide()) this.take(step.kind);
    for (const member of this.members) {
      if (stoppedBy[course.state].includes(member.state)) this.move(member, 'queued');
    }

    const starting = this.reachable(0, course.wave).slice(0, freeSlots(course, this.tallies()));
    for (const member of starting) {
      const offer = { attempt: ++this.attempts, hasOffer: true, offeredAt: now, progressAt: null };
      Object.assign(member, { state: 'offered', ...offer });
    }
    return starting;
  }

  private move(member: Member, state: Part['state']): void {
    const hasOffer = UNDER_WAY.includes(state) && member.hasOffer;
    Object.assign(member, { state, hasOffer, isExcused: false, progressAt: this.now });
  }

  private tallies(): Tally[] {
    return this.members.map(({ wave, state, isExcused }) => {
      return { wave, state, is_excused: isExcused, devices: 1 };
    });
  }

  private reachable(from: number, to: number): Member[] {
    return this.members
      .filter(({ state, device }) => state === 'queued' && device.isReachable && !device.onTrial)
      .filter(({ wave }) => wave >= from && wave <= to)
      .sort((one, other) => one.wave - other.wave);
  }

  private decide(): Step | undefined {
    const { wave, last_wave } = this.course;
    const inThisWave = this.reachable(wave, wave).length > 0;
    const inLaterWaves = this.reachable(wave + 1, last_wave).length > 0;
    return nextStep(this.course, this.tallies(), { inThisWave, inLaterWaves }, this.now);
  }

  private take(kind: Step['kind']): void {
    const { course, now } = this;
    if (kind === 'halt') course.state = 'halted';
    if (kind === 'complete') course.state = 'completed';
    if (kind === 'await_approval') course.state = 'awaiting_approval';
    if (kind === 'soak') course.soak_started_at = now;
    if (kind === 'open_wave') {
      const times = { wave_started_at: now, soak_started_at: null };
      Object.assign(course, { state: 'running', wave: course.wave + 1, ...times });
    }
    if (kind === 'replace_canary') {
      const spares = this.reachable(1, course.last_wave).slice(0, course.settings.canary);
      spares.forEach((spare) => (spare.wave = 0));
    }
  }
}
