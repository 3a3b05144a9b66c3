import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { openDatabase, whileHoldingLock } from '../../platform/database.ts';
import { repeat } from '../../platform/repeat.ts';
import type { Running, Services } from '../../platform/services.ts';
import { PlacementCache } from '../store/placement-cache.ts';
import { commitBatch } from './batch.ts';
import type { DueAck } from './commit.ts';
import { Inbox } from './inbox.ts';

/** The broker queues messages for this name while no process is using it. */
const SESSION_NAME = 'ingest-0';
export const SESSION_LOCK = `sublet:${SESSION_NAME}`;
const CLAIM_EVERY_MS = 1000;

export interface Ingest extends Running {
  /** True while receiving, and while standing by for another process that is. */
  isReady: () => boolean;
}

export function startIngest({ config, log, broker }: Services): Ingest {
  // A pool of its own, so that no amount of slow requests can starve it.
  const db = openDatabase(config.databaseUrl);
  let isReady = () => false;

  function answer(acks: DueAck[]): void {
    // A device repeats itself until it is answered, so nothing need be queued.
    if (!broker.client.connected) return;
    for (const { deviceId, epoch, seq } of acks) {
      const payload = JSON.stringify({ epoch, seq });
      broker.client.publish(deviceTopic(deviceId, 'ack'), payload, { qos: 1 });
    }
  }

  async function receiveUntil(stopping: AbortSignal): Promise<void> {
    const inbox = new Inbox(config.mqttUrl, SESSION_NAME, log);
    const context = { db, log, answer, stopping, placementCache: new PlacementCache() };
    isReady = () => inbox.isSubscribed;
    try {
      for (;;) {
        const batch = await inbox.nextBatch(stopping);
        await commitBatch(batch.messages, context);
        batch.acknowledge();
      }
    } catch (error) {
      if (error !== stopping.reason) throw error;
    } finally {
      isReady = () => false;
      await inbox.close();
    }
  }

  /** Two connections under one name would evict each other for ever, so a lock picks one. */
  async function claimAndReceive(stopping: AbortSignal): Promise<void> {
    const claimed = await whileHoldingLock(
      config.databaseUrl,
      SESSION_LOCK,
      stopping,
      receiveUntil,
    );
    if (!claimed) isReady = () => true;
  }

  const claiming = repeat({ name: 'Ingest', restMs: CLAIM_EVERY_MS, log }, claimAndReceive);
  return {
    isReady: () => isReady(),
    async stop() {
      await claiming.stop();
      await db.destroy();
    },
  };
}
