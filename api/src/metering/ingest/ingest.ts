import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { openDatabase } from '../../platform/database.ts';
import { pause, repeat } from '../../platform/repeat.ts';
import type { Running, Services } from '../../platform/services.ts';
import { FloodGuard } from '../flood/guard.ts';
import { type Filters, filtersFor } from '../rules/filters.ts';
import { PlacementCache } from '../store/placement-cache.ts';
import type { Progress } from './batch.ts';
import { Claims, sessionLock, sessionName, SILENCE_LIMIT_MS } from './claims.ts';
import type { DueAck } from './commit.ts';
import type { TakeData } from './data-lane.ts';
import { Inbox } from './inbox.ts';
import { Receiver } from './receiver.ts';

/** Held by some process whenever any is receiving. */
export const SESSION_LOCK = sessionLock(0);
const SURVEY_EVERY_MS = 1000;
/** Whoever takes over a hung process's session needs the devices that it had locked. */
const FREE_LOCKS_IF_HUNG = `SET idle_in_transaction_session_timeout = ${SILENCE_LIMIT_MS}`;

export interface IngestStats extends Progress {
  waitingMessages: number;
  lagSeconds: number;
}

export interface Ingest extends Running {
  isReady: () => boolean;
  stats: () => IngestStats;
}

/**
 * Each process receives through one session, the lowest that it can claim. It also takes on any
 * whose process has gone, and ends all but the lowest once they are empty.
 */
export function startIngest({ config, log, broker }: Services, takeData: TakeData): Ingest {
  // A pool of its own, so that no amount of slow requests can starve it.
  const db = openDatabase(config.databaseUrl, 'ingest', [FREE_LOCKS_IF_HUNG]);
  const guard = new FloodGuard({ db, log });
  const progress: Progress = { messages: 0, refused: 0, failedCommits: 0, isStalled: false };
  const receivers = new Map<number, Receiver>();
  let isShared = false;

  function answer(acks: DueAck[]): void {
    // A device repeats itself until it is answered, so nothing need be queued.
    if (!broker.client.connected) return;
    for (const { deviceId, epoch, seq } of acks) {
      const payload = JSON.stringify({ epoch, seq });
      broker.client.publish(deviceTopic(deviceId, 'ack'), payload, { qos: 1 });
    }
  }

  function startReceiver(number: number, filters: Filters, ending: AbortController): Receiver {
    const inbox = new Inbox(config, sessionName(number), filters, log);
    const receiver = new Receiver(inbox, guard, {
      db,
      log,
      answer,
      takeData,
      progress,
      placementCache: new PlacementCache(),
      isOrdered: () => !isShared,
    });
    receiver.finished.catch((error: unknown) => {
      log.error({ err: error }, 'Receiving failed, and will start again');
      ending.abort();
    });
    receivers.set(number, receiver);
    return receiver;
  }

  async function rebalance(claims: Claims, ending: AbortController): Promise<void> {
    const held = receivers.size > 0 ? [...receivers.keys()] : [await claims.claimLowestFree()];
    const { group, numbers } = await claims.survey();
    for (const number of numbers) {
      if (!held.includes(number) && (await claims.tryToClaim(number))) held.push(number);
    }

    isShared = numbers.length > 1;
    const own = Math.min(...held);
    for (const number of held) {
      const isRetiring = number !== own;
      const filters = filtersFor({ number, isRetiring }, { group, isShared });
      const receiver = receivers.get(number) ?? startReceiver(number, filters, ending);
      receiver.inbox.setFilters(filters);
      if (!isRetiring || !(await receiver.inbox.endIfDrained(ending.signal))) continue;
      await receiver.stop();
      receivers.delete(number);
      await claims.forget(number);
    }
  }

  async function receiveUntil(stopping: AbortSignal): Promise<void> {
    const ending = new AbortController();
    const signal = AbortSignal.any([stopping, ending.signal]);
    const claims = await Claims.open(config.databaseUrl, () => ending.abort());
    try {
      while (!signal.aborted) {
        await rebalance(claims, ending);
        if (isReady() && stats().waitingMessages === 0) guard.caughtUp();
        await pause(SURVEY_EVERY_MS, signal);
      }
    } finally {
      const stopped = [...receivers.values()].map((receiver) => receiver.stop());
      receivers.clear();
      await Promise.all(stopped);
      await claims.close();
    }
  }

  function isReady(): boolean {
    return receivers.get(Math.min(...receivers.keys()))?.inbox.isSubscribed ?? false;
  }

  function stats(): IngestStats {
    const nowMs = Date.now();
    let waitingMessages = 0;
    let lagMs = 0;
    for (const receiver of receivers.values()) {
      waitingMessages += receiver.inbox.openMessages;
      lagMs = Math.max(lagMs, receiver.lagMs(nowMs));
    }
    return { ...progress, waitingMessages, lagSeconds: lagMs / 1000 };
  }

  const receiving = repeat({ name: 'Ingest', restMs: SURVEY_EVERY_MS, log }, receiveUntil);
  return {
    isReady,
    stats,
    async stop() {
      await receiving.stop();
      await db.destroy();
    },
  };
}
