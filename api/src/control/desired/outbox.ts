import { randomUUID } from 'node:crypto';
import type { Desired } from '@sublet/schemas/mqtt/desired';
import { deviceTopic, TOPIC_ROOT } from '@sublet/schemas/mqtt/topics';
import { sql } from 'kysely';
import type { MqttClient } from 'mqtt';
import { type Database, inSnapshot } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import type { Services } from '../../platform/services.ts';
import { addSealedSecrets } from '../../secrets/desired.ts';
import type { ShowPassword } from '../connection/desired.ts';
import { readDesired } from './read.ts';

const DEVICES_PER_ROUND = 2000;
const RETAINED = { qos: 1, retain: true } as const;

/** The colon keeps it apart from every device's topics. */
const WATERMARK_TOPIC = `${TOPIC_ROOT}/sublet:server/watermark`;

/** Retained messages come ahead of any later one, so an echo that comes first means there is none. */
async function retainedWatermark(client: MqttClient): Promise<string> {
  const first = new Promise<string>((resolve) => {
    client.once('message', (_topic, payload) => resolve(payload.toString()));
  });
  await client.subscribeAsync(WATERMARK_TOPIC, { qos: 1 });
  await client.publishAsync(WATERMARK_TOPIC, 'echo', { qos: 1 });
  const word = await first;
  await client.unsubscribeAsync(WATERMARK_TOPIC);
  return word;
}

/** Queues every device if the broker's retained messages are not the ones last published. */
export async function requeueIfLost(db: Database, client: MqttClient): Promise<boolean> {
  const { word } = await db
    .selectFrom('desired_watermark')
    .select('word')
    .executeTakeFirstOrThrow();
  if ((await retainedWatermark(client)) === word) return false;

  const { numAffectedRows } = await sql`
    INSERT INTO desired_outbox SELECT id, desired_version FROM devices ORDER BY id
    ON CONFLICT DO NOTHING`.execute(db);
  return numAffectedRows !== 0n;
}

/**
 * A row that is locked, or has a higher version, stands for a newer change and stays. There is no
 * join, and `IS TRUE` keeps the planner from making one: it takes the outbox for empty, as it
 * nearly always is, and would loop over every pair of rows.
 */
async function markPublished(db: Database, states: [string, Desired][], word: string) {
  const ids = states.map(([id]) => id);
  const versions = JSON.stringify(Object.fromEntries(states.map(([id, one]) => [id, one.version])));
  await sql`
    WITH done AS (
      SELECT device_id FROM desired_outbox
      WHERE ${isAnyOf('device_id', ids)} AND version <= (${versions}::jsonb -> device_id)::int
      FOR UPDATE SKIP LOCKED
    ),
    marked AS (UPDATE desired_watermark SET word = ${word})
    DELETE FROM desired_outbox
    WHERE ${isAnyOf('device_id', ids)} AND (device_id IN (SELECT device_id FROM done)) IS TRUE`.execute(
    db,
  );
}

/** Publishes some of what waits, and says whether there was any. */
export async function publishRound(
  services: Services,
  client: MqttClient,
  openPassword: ShowPassword,
): Promise<boolean> {
  const { db } = services;
  const states = await inSnapshot(db, async (snapshot) => {
    const waiting = await snapshot
      .selectFrom('desired_outbox')
      .select('device_id')
      .limit(DEVICES_PER_ROUND)
      .execute();
    const ids = waiting.map(({ device_id }) => device_id);
    if (ids.length === 0) return [];
    const read = await readDesired(snapshot, ids, openPassword);
    await addSealedSecrets(services, snapshot, read);
    return [...read];
  });
  if (states.length === 0) return false;

  const word = randomUUID();
  await Promise.all([
    ...states.map(([id, state]) =>
      client.publishAsync(deviceTopic(id, 'desired'), JSON.stringify(state), RETAINED),
    ),
    client.publishAsync(WATERMARK_TOPIC, word, RETAINED),
  ]);

  await markPublished(db, states, word);
  await announce(db, ['devices']);
  return true;
}
