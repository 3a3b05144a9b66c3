import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { sql } from 'kysely';
import type { Services } from '../platform/services.ts';
import { type IngestSigns, needsProbe } from './rules/ingest.ts';

/** No device id holds a colon, so ingest commits this sender's message as a stranger's refusal. */
const PROBE_TOPIC = deviceTopic('sublet:probe', 'status');
const PROBE = JSON.stringify({ state: 'online', connection: 'probe' });

/** Reads the signs of ingest's health. In a lull it sends a probe, to tell quiet from a stall. */
export async function watchIngest(
  { db, broker }: Pick<Services, 'db' | 'broker'>,
  watchedSince: Date,
  now: Date,
): Promise<IngestSigns> {
  // Zero is also what a process reads before the broker has told it the count. One that is cut off
  // has an old count, which would keep replacing that of another process.
  const dropped = broker.client.connected ? broker.droppedMessages() : 0;
  if (dropped > 0) {
    await db
      .updateTable('broker_drops')
      .set({ messages: String(dropped), changed_at: now })
      .where('messages', '!=', String(dropped))
      .execute();
  }

  const committedAt = sql<Date | null>`greatest(
    (SELECT max(last_seen_at) FROM device_states), (SELECT max(last_at) FROM refusals))`;
  const stored = await db
    .selectFrom('broker_drops')
    .select(['changed_at as droppedAt', committedAt.as('committedAt')])
    .executeTakeFirstOrThrow();

  const signs = { ...stored, watchedSince, isBrokerConnected: broker.client.connected };
  if (signs.isBrokerConnected && needsProbe(signs, now)) broker.client.publish(PROBE_TOPIC, PROBE);
  return signs;
}
