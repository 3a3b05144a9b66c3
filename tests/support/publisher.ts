import { once } from 'node:events';
import { connectService } from '@sublet/api/platform/broker';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import type { IClientOptions, MqttClient } from 'mqtt';
import { pino } from 'pino';

const UNCONFIRMED_LIMIT = 2000;

export function openService(mqttUrl: string, name: string, options?: IClientOptions): MqttClient {
  return connectService(mqttUrl, name, pino({ level: 'error' }), options);
}

export async function connected(client: MqttClient): Promise<MqttClient> {
  await once(client as unknown as NodeJS.EventEmitter, 'connect');
  return client;
}

/** Publishes for many devices over one service connection, sparing a TLS handshake for each. */
export async function publishReports(
  mqttUrl: string,
  reports: Iterable<{ device: string; report: object }>,
): Promise<void> {
  const client = await connected(openService(mqttUrl, 'publisher'));
  const unconfirmed: Promise<unknown>[] = [];
  for (const { device, report } of reports) {
    const topic = deviceTopic(device, 'report');
    unconfirmed.push(client.publishAsync(topic, JSON.stringify(report), { qos: 1 }));
    if (unconfirmed.length === UNCONFIRMED_LIMIT) await Promise.all(unconfirmed.splice(0));
  }
  await Promise.all(unconfirmed);
  await client.endAsync();
}
