import type { UpdateCounts, UpdateState } from '@sublet/schemas/http/rollouts';
import type { Tally } from '../tables.ts';

/** Each of these holds a download slot: a power cut sends an installing device back to download. */
export const UNDER_WAY: UpdateState[] = ['offered', 'downloading', 'installing'];

export function countsOf(tallies: Tally[], wave?: number): UpdateCounts {
  const counts = {
    total: 0,
    queued: 0,
    offered: 0,
    downloading: 0,
    installing: 0,
    updated: 0,
    failed: 0,
    skipped: 0,
    cancelled: 0,
    crashing: 0,
  };
  for (const tally of tallies) {
    if (wave !== undefined && tally.wave !== wave) continue;
    counts[tally.state] += tally.devices;
    if (tally.state === 'crashing') counts.updated += tally.devices;
    if (tally.state !== 'skipped') counts.total += tally.devices;
  }
  return counts;
}

export function underWay({ offered, downloading, installing }: UpdateCounts): number {
  return offered + downloading + installing;
}
