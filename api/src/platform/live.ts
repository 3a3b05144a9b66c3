import { type LiveTopic, liveTopic } from '@sublet/schemas/http/common';
import { sql } from 'kysely';
import type { Logger } from 'pino';
import { type Database, openSession } from './database.ts';
import { repeat, untilAborted } from './repeat.ts';
import type { Running } from './services.ts';

const CHANNEL = 'sublet_live';
const RECONNECT_MS = 1000;

/** Tells every API process what changed. Inside a transaction, it is sent on commit. */
export async function announce(db: Database, topics: readonly LiveTopic[]): Promise<void> {
  await sql`SELECT pg_notify(${CHANNEL}, topic) FROM unnest(${topics}::text[]) AS topic`.execute(
    db,
  );
}

export interface LiveFeed extends Running {
  /** Returns the function that ends the subscription. */
  subscribe: (listener: (topic: LiveTopic) => void) => () => void;
}

export function startLiveFeed(databaseUrl: string, log: Logger): LiveFeed {
  const listeners = new Set<(topic: LiveTopic) => void>();

  function publish(topic: LiveTopic): void {
    for (const listener of listeners) listener(topic);
  }

  const listening = repeat({ name: 'Listening', restMs: RECONNECT_MS, log }, async (stopping) => {
    const lost = new AbortController();
    const session = await openSession(databaseUrl, () => lost.abort());
    try {
      session.on('notification', ({ payload }) => {
        const topic = liveTopic.safeParse(payload);
        if (topic.success) publish(topic.data);
      });
      await session.query(`LISTEN ${CHANNEL}`);
      // Anything may have changed while nobody was listening.
      liveTopic.options.forEach(publish);
      await untilAborted(stopping, lost.signal);
    } finally {
      await session.end();
    }
  });

  return {
    stop: listening.stop,
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
