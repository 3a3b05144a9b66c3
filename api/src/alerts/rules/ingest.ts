import { MINUTE_MS } from '@sublet/schemas/durations';
import type { Finding } from '../tables.ts';

const PROBE_AFTER_MS = 20_000;
const STALLED_AFTER_MS = MINUTE_MS;
const DROPS_MATTER_FOR_MS = MINUTE_MS;

export interface IngestSigns {
  /** When ingest last committed any message, a probe included. */
  committedAt: Date | null;
  /** Silence from before this process started went unprobed, and so proves nothing. */
  watchedSince: Date;
  droppedAt: Date | null;
  isBrokerConnected: boolean;
}

function quietMs({ committedAt, watchedSince }: IngestSigns, now: Date): number {
  return now.getTime() - Math.max(committedAt?.getTime() ?? 0, watchedSince.getTime());
}

export function needsProbe(signs: IngestSigns, now: Date): boolean {
  return quietMs(signs, now) >= PROBE_AFTER_MS;
}

function causeOfStall(signs: IngestSigns, now: Date): string | undefined {
  if (quietMs(signs, now) >= STALLED_AFTER_MS) {
    return signs.isBrokerConnected
      ? 'Nothing is being committed. Check that an ingest process runs, and read its log.'
      : 'The broker cannot be reached.';
  }
  if (signs.droppedAt && now.getTime() - signs.droppedAt.getTime() < DROPS_MATTER_FOR_MS) {
    return 'The broker is dropping messages, because its queue is full.';
  }
  return undefined;
}

export function findStall(signs: IngestSigns, now: Date): Finding[] {
  const detail = causeOfStall(signs, now);
  if (detail === undefined) return [];
  const title = 'Ingest is stalled';
  return [
    { kind: 'ingest_stalled', subject: '', title, detail, link: null, count: 1, devices: [] },
  ];
}
