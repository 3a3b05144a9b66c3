import { randomUUID } from 'node:crypto';
import mqtt, { type IClientOptions, type MqttClient } from 'mqtt';
import type { Logger } from 'pino';
import type { Running } from './services.ts';

const DROPPED_TOPIC = '$SYS/broker/publish/messages/dropped';

/** Opens a service connection. Its client id holds a colon, which no device id can. */
export function connectService(
  mqttUrl: string,
  name: string,
  log: Logger,
  options: IClientOptions = {},
): MqttClient {
  // MQTT.js splits decoded credentials at a colon, which a password may hold.
  const { protocol, host, username, password } = new URL(mqttUrl);
  const client = mqtt.connect(`${protocol}//${host}`, {
    clientId: `sublet:${name}`,
    username: decodeURIComponent(username) || undefined,
    password: decodeURIComponent(password) || undefined,
    protocolVersion: 5,
    reconnectPeriod: 500,
    reconnectOnConnackError: true,
    resubscribe: false,
    ...options,
  });

  let lastFault = '';
  client.on('connect', () => (lastFault = ''));
  client.on('error', ({ message }) => {
    if (message !== lastFault) log.error({ client: name }, `Cannot use the broker: ${message}`);
    lastFault = message;
  });
  return client;
}

export interface Broker extends Running {
  client: MqttClient;
  /** Messages that the broker threw away since it started, because a queue was full. */
  droppedMessages: () => number;
}

export function connectBroker(mqttUrl: string, log: Logger): Broker {
  const client = connectService(mqttUrl, `api-${randomUUID()}`, log);
  let droppedMessages = 0;

  client.on('connect', () => client.subscribe(DROPPED_TOPIC));
  client.on('message', (topic, payload) => {
    if (topic === DROPPED_TOPIC) droppedMessages = Number(payload.toString());
  });

  return { client, droppedMessages: () => droppedMessages, stop: () => client.endAsync(true) };
}
