import { decode, type Message } from '../ingest/decode.ts';

const LIKELY_SEQ = /"seq"\s*:\s*(\d+)/;

/** Of a device's messages of one kind, the last of the highest rank makes the others needless. */
function classify(message: Message): { kind: string; rank: number } {
  if (message.channel === 'data') return { kind: 'data', rank: 0 };
  const content = decode(message);
  if ('report' in content) {
    return { kind: `epoch/${content.report.epoch}`, rank: content.report.seq };
  }
  if ('status' in content) return { kind: `status/${content.status.state}`, rank: 0 };
  return { kind: `refusal/${content.refusal.cause}`, rank: 0 };
}

/**
 * The messages that can be left out without losing a tick. Counters are totals, so each epoch's
 * newest valid report is enough. What is left out gets no `ack`, so its events are sent again.
 * Of its tasks' data, a flooder keeps only the last batch.
 */
export function needlessAmong<M extends Message>(surplus: readonly M[]): Set<M> {
  const needed = new Map<string, { message: M; rank: number }>();

  /** Spares decoding nearly all of a flood. */
  function looksCovered(message: Message): boolean {
    const newer = needed.get(`${message.deviceId}/epoch/${message.likelyEpoch ?? ''}`);
    return newer !== undefined && Number(LIKELY_SEQ.exec(message.payload)?.[1]) <= newer.rank;
  }

  for (const message of surplus.toReversed()) {
    if (message.channel !== 'data' && looksCovered(message)) continue;
    const { kind, rank } = classify(message);
    const key = `${message.deviceId}/${kind}`;
    if (rank > (needed.get(key)?.rank ?? -1)) needed.set(key, { message, rank });
  }

  const needless = new Set(surplus);
  for (const { message } of needed.values()) needless.delete(message);
  return needless;
}
