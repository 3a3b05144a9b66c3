import type { Ack, Report } from '@sublet/schemas/mqtt/report';
import { deviceTopic, parseDeviceTopic } from '@sublet/schemas/mqtt/topics';
import type { MqttClient } from 'mqtt';
import { openService } from '../../support/publisher.ts';

const FIRST_PATIENCE_MS = 2000;
const LONGEST_PATIENCE_MS = 8000;
const LOOK_EVERY_MS = 250;

interface Unanswered {
  topic: string;
  payload: string;
  patienceMs: number;
  repeatAtMs: number;
}

const keyOf = (deviceId: string, { epoch, seq }: Ack) => `${deviceId}/${epoch}/${seq}`;

/**
 * Speaks for many devices over one connection. Every report asks for an `ack` and is repeated
 * until it has one, so each is known to have passed through ingest.
 */
export class Gateway {
  acknowledged = 0;
  repeated = 0;
  private readonly unanswered = new Map<string, Unanswered>();
  private readonly client: MqttClient;
  private readonly repeating: NodeJS.Timeout;

  constructor(mqttUrl: string) {
    this.client = openService(mqttUrl, 'gateway', { log: () => undefined });
    // The broker is meant to go away.
    this.client.removeAllListeners('error').on('error', () => undefined);
    this.client.on('connect', () => this.client.subscribe(deviceTopic('+', 'ack')));
    this.client.on('message', (topic, payload) => {
      const key = keyOf(parseDeviceTopic(topic).deviceId, JSON.parse(payload.toString()) as Ack);
      if (this.unanswered.delete(key)) this.acknowledged++;
    });
    this.repeating = setInterval(() => this.repeatDue(), LOOK_EVERY_MS);
  }

  get waiting(): number {
    return this.unanswered.size;
  }

  get sent(): number {
    return this.acknowledged + this.waiting;
  }

  send(deviceId: string, report: Report): void {
    const message = {
      topic: deviceTopic(deviceId, 'report'),
      payload: JSON.stringify({ ...report, ack: true }),
      patienceMs: FIRST_PATIENCE_MS,
      repeatAtMs: Date.now() + FIRST_PATIENCE_MS,
    };
    this.unanswered.set(keyOf(deviceId, report), message);
    if (this.client.connected) this.publish(message);
  }

  async close(): Promise<void> {
    clearInterval(this.repeating);
    await this.client.endAsync(true);
  }

  private repeatDue(): void {
    if (!this.client.connected) return;
    const nowMs = Date.now();
    for (const message of this.unanswered.values()) {
      if (message.repeatAtMs > nowMs) continue;
      message.patienceMs = Math.min(2 * message.patienceMs, LONGEST_PATIENCE_MS);
      message.repeatAtMs = nowMs + message.patienceMs;
      this.repeated++;
      this.publish(message);
    }
  }

  private publish({ topic, payload }: Unanswered): void {
    this.client.publish(topic, payload, { qos: 1 });
  }
}
