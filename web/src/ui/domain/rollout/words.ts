import type { Schemas } from '../../../api/client.ts';
import type { Tone } from '../../status.tsx';

export type Rollout = Schemas['Rollout'];
export type Counts = Schemas['UpdateCounts'];

interface Look {
  label: string;
  tone: Tone;
}

export const rolloutStates: Record<Schemas['RolloutState'], Look> = {
  running: { label: 'Running', tone: 'calm' },
  awaiting_approval: { label: 'Awaiting approval', tone: 'warn' },
  paused: { label: 'Paused', tone: 'warn' },
  halted: { label: 'Halted', tone: 'bad' },
  completed: { label: 'Completed', tone: 'good' },
  aborted: { label: 'Aborted', tone: 'neutral' },
};

export function waveName(wave: number): string {
  return wave === 0 ? 'Canary' : `Wave ${wave}`;
}

/** For the middle of a sentence. */
export function theWave(wave: number): string {
  return wave === 0 ? 'the canary' : `wave ${wave}`;
}

export function updatingCount({ offered, downloading, installing }: Counts): number {
  return offered + downloading + installing;
}
