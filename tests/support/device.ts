import { type Desired, desired } from '@sublet/schemas/mqtt/desired';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import mqtt, { type IClientOptions } from 'mqtt';

export interface Credentials {
  ca: string;
  cert: string;
  key: string;
}

const ACK_TIMEOUT_MS = 20_000;

/** Any MQTT client with a device's credentials. */
export async function connectDevice(
  mqttUrl: string,
  { id, credentials }: { id: string; credentials: Credentials },
  options: IClientOptions = {},
) {
  const settings = { ...credentials, clientId: id, reconnectPeriod: 0, ...options };
  const client = await mqtt.connectAsync(mqttUrl, settings, false);
  await client.subscribeAsync(deviceTopic(id, 'ack'), { qos: 1 });

  async function publish(channel: 'report' | 'status' | 'data', message: unknown): Promise<void> {
    const isRaw = typeof message === 'string' || Buffer.isBuffer(message);
    const payload = isRaw ? message : JSON.stringify(message);
    await client.publishAsync(deviceTopic(id, channel), payload, { qos: 1 });
  }

  function nextAck({ epoch, seq }: { epoch: string; seq: number }): Promise<void> {
    return new Promise((resolve, reject) => {
      const timeout = new Error(`No ack for report ${seq} of ${epoch}`);
      const timer = setTimeout(() => reject(timeout), ACK_TIMEOUT_MS);
      client.on('message', function listener(_topic, payload) {
        if (payload.toString() !== JSON.stringify({ epoch, seq })) return;
        client.off('message', listener);
        clearTimeout(timer);
        resolve();
      });
    });
  }

  /** Subscribes, so the listener gets the retained state first, and then each new one. */
  async function listenForDesired(listener: (state: Desired) => void): Promise<void> {
    const desiredTopic = deviceTopic(id, 'desired');
    client.on('message', (topic, payload) => {
      if (topic === desiredTopic) listener(desired.parse(JSON.parse(payload.toString())));
    });
    await client.subscribeAsync(desiredTopic, { qos: 1 });
  }

  return {
    client,
    publish,
    listenForDesired,
    /** Resolves once this report, and so everything sent before it, is committed. */
    async report(report: { epoch: string; seq: number }): Promise<void> {
      await Promise.all([nextAck(report), publish('report', { ...report, ack: true })]);
    },
    end: () => client.endAsync(),
  };
}
