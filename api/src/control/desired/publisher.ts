import type { MqttClient } from 'mqtt';
import { connectService } from '../../platform/broker.ts';
import { whileHoldingLock } from '../../platform/database.ts';
import { Doorbell } from '../../platform/doorbell.ts';
import { repeat, untilAborted } from '../../platform/repeat.ts';
import type { Running, Services } from '../../platform/services.ts';
import { publishRound, requeueIfLost } from './outbox.ts';

const RETRY_MS = 500;
/** Changes ring the bell. This only covers a notification that was lost. */
const LOOK_ANYWAY_MS = 2000;

function untilConnected(client: MqttClient): Promise<void> {
  return new Promise((resolve) => client.once('connect', () => resolve()));
}

/** Keeps the broker's retained `desired` messages equal to the database, from one process. */
export function startDesiredPublisher(services: Services): Running {
  const { config, db, log, live, broker, authority } = services;
  const change = new Doorbell(live, 'desired');

  function openPassword(sealed: Buffer): string | undefined {
    const password = authority.secrets.open(sealed);
    if (password === undefined) {
      log.error('A Wi-Fi change is held back, as secrets.key is not the one that sealed it');
    }
    return password;
  }

  async function publishUntil(client: MqttClient, ended: AbortSignal): Promise<void> {
    await untilConnected(client);
    if (await requeueIfLost(db, client)) log.info('Publishing all desired state again');

    while (!ended.aborted) {
      const wasAny = await publishRound(services, client, openPassword);
      if (!wasAny) await change.wait(LOOK_ANYWAY_MS, ended);
    }
  }

  /** One connection, never resumed: after any break, what the broker holds is checked afresh. */
  async function publishOnOneConnection(stopping: AbortSignal): Promise<void> {
    const client = connectService(config, 'desired', log, { reconnectPeriod: 0 });
    const ended = new AbortController();
    client.once('close', () => ended.abort());
    try {
      await Promise.race([
        publishUntil(client, ended.signal),
        untilAborted(stopping, ended.signal),
      ]);
    } finally {
      ended.abort();
      await client.endAsync(true);
    }
  }

  return repeat({ name: 'Publishing desired state', restMs: RETRY_MS, log }, async (stopping) => {
    if (!broker.client.connected) return;
    await whileHoldingLock(config.databaseUrl, 'sublet:desired', stopping, publishOnOneConnection);
  });
}
