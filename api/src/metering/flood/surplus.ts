import { decode, type Message } from '../ingest/decode.ts';

/** Of a device's messages of one kind, the last of the highest rank makes the others needless. */
function classify(message: Message): { kind: string; rank: number } {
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
 */
export function needlessAmong<M extends Message>(surplus: readonly M[]): Set<M> {
  const needed = new Map<string, { message: M; rank: number }>();
  for (const message of surplus) {
    const { kind, rank } = classify(message);
    const key = `${message.deviceId}/${kind}`;
    if (rank >= (needed.get(key)?.rank ?? 0)) needed.set(key, { message, rank });
  }

  const needless = new Set(surplus);
  for (const { message } of needed.values()) needless.delete(message);
  return needless;
}
