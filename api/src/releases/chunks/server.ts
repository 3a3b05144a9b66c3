import { once } from 'node:events';
import { deviceTopic, parseDeviceTopic } from '@sublet/schemas/mqtt/topics';
import { createSuspender } from '../../metering/flood/suspender.ts';
import { FloodMeter } from '../../metering/rules/flood.ts';
import { connectService } from '../../platform/broker.ts';
import { whileHoldingLock } from '../../platform/database.ts';
import { repeat, untilAborted } from '../../platform/repeat.ts';
import type { Running, Services } from '../../platform/services.ts';
import { createAnswerer } from './answerer.ts';
import { Offers } from './offers.ts';
import { PartCache } from './part-cache.ts';

const RETRY_MS = 500;
const MAX_UNSENT_BYTES = 1024 * 1024;
const LOG_GAP_MS = 10_000;
/** MQTT 5's retain handling: a request that a device had retained is stale. */
const SKIP_RETAINED = 2;

/** Sends devices the images that they were offered, from one process at a time. */
export function startChunkServer({ config, db, log, broker }: Services): Running {
  const offers = new Offers(db);
  const cache = new PartCache(db);
  const meter = new FloodMeter();
  const suspend = createSuspender({ db, log });
  let loggedAtMs = -Infinity;

  /** While the database is away, every request fails in the same way. */
  function onFailure(error: unknown): void {
    if (performance.now() - loggedAtMs < LOG_GAP_MS) return;
    loggedAtMs = performance.now();
    log.error({ err: error }, 'A part of an image could not be sent');
  }

  async function serveOnOneConnection(stopping: AbortSignal): Promise<void> {
    const client = connectService(config, 'chunks', log, {
      reconnectPeriod: 0,
      queueQoSZero: false,
    });
    const ended = new AbortController();

    async function send(deviceId: string, chunk: Buffer): Promise<void> {
      if (!client.connected) return;
      client.publish(deviceTopic(deviceId, 'chunk'), chunk, { qos: 0 });
      if (client.stream.writableLength <= MAX_UNSENT_BYTES) return;
      await once(client.stream, 'drain', { signal: ended.signal }).catch(() => undefined);
    }

    const hear = createAnswerer({ offers, cache, send, onFailure });
    client.on('message', (topic, payload) => {
      const { deviceId, channel } = parseDeviceTopic(topic);
      // Requests are not kept while nobody listens, so there is no backlog to allow for.
      const nowMs = performance.now();
      const verdict = meter.charge(deviceId, payload.length, nowMs, nowMs);
      if (verdict === 'allowed') hear(deviceId, payload);
      else if (verdict === 'flood') void suspend(deviceId, channel);
    });
    client.once('close', () => ended.abort());
    client.once('connect', () => {
      client.subscribe(deviceTopic('+', 'fetch'), { qos: 0, rh: SKIP_RETAINED }, (error) => {
        if (!error) return;
        onFailure(error);
        ended.abort();
      });
    });

    await untilAborted(stopping, ended.signal);
    ended.abort();
    await client.endAsync(true);
  }

  return repeat({ name: 'Serving images', restMs: RETRY_MS, log }, async (stopping) => {
    if (!broker.client.connected) return;
    await whileHoldingLock(config.databaseUrl, 'sublet:chunks', stopping, serveOnOneConnection);
  });
}
