// Shows what a tenant would receive.
import { isUtf8 } from 'node:buffer';
import { data as dataSchema } from '@sublet/schemas/mqtt/data';

/** A payload must not steer the terminal, so anything but plain text is shown in hex. */
export function describeMessage(topic: string, payload: Buffer): string {
  const isText = isUtf8(payload) && !/\p{C}/u.test(payload.toString());
  return `[${topic}] ${isText ? payload.toString() : `0x${payload.toString('hex')}`}`;
}

/** Leaves out the log's lines, which the console has shown already. */
export function readBatch(published: unknown) {
  const { entries, dropped } = dataSchema.parse(published);
  return {
    messages: entries.flatMap(({ topic, payload, ageMs }) =>
      topic ? [{ ageMs, text: describeMessage(topic, Buffer.from(payload, 'base64')) }] : [],
    ),
    dropped: (dropped ?? []).reduce((sum, { count }) => sum + count, 0),
  };
}
