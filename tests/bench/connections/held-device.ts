import { randomUUID } from 'node:crypto';
import { connect, createSecureContext } from 'node:tls';
import type { Credentials } from '@sublet/schemas/http/certificates';
import type { Ack } from '@sublet/schemas/mqtt/report';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { MqttClient } from 'mqtt';

export const TASK = 'air';
export const TICKS_PER_REPORT = 10;
const REPORT_SPAN_MS = 100;
const REPEAT_AFTER_MS = 5000;
const RECONNECT_AFTER_MS = 1000;

/** A device that stays connected, and comes back after a second with no jitter: the worst case. */
export class HeldDevice {
  seq = 0;
  /** Connections begun, whether or not they came about. */
  attempts = 0;
  connections = 0;
  private readonly id: string;
  private readonly open: () => ReturnType<typeof connect>;
  private client: MqttClient | undefined;
  private answeredSeq = 0;
  private sentAtMs = 0;
  private onAnswered: (() => void) | undefined;
  private reconnecting: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(mqttUrl: string, { id, credentials }: { id: string; credentials: Credentials }) {
    const { hostname: host, port } = new URL(mqttUrl);
    const secureContext = createSecureContext(credentials);
    this.id = id;
    this.open = () => connect({ host, port: Number(port), secureContext }).setNoDelay();
  }

  get isConnected(): boolean {
    return this.client?.connected === true;
  }

  get isAnswered(): boolean {
    return this.answeredSeq === this.seq;
  }

  connect(): void {
    const connection = randomUUID();
    const topic = deviceTopic(this.id, 'status');
    const status = (state: string) => JSON.stringify({ state, connection });
    const client = new MqttClient(this.open, {
      clientId: this.id,
      reconnectPeriod: 0,
      will: { topic, payload: status('offline'), qos: 1 },
      log: () => undefined,
    });
    this.client = client;
    this.attempts++;

    client.on('error', () => client.end(true));
    client.once('connect', () => {
      this.connections++;
      client.subscribe([deviceTopic(this.id, 'ack'), deviceTopic(this.id, 'desired')], { qos: 1 });
      client.publish(topic, status('online'), { qos: 1 });
      void this.report();
    });
    client.on('message', (from, payload) => {
      if (from === deviceTopic(this.id, 'ack')) this.hear(JSON.parse(payload.toString()) as Ack);
    });
    client.once('close', () => {
      client.end(true);
      if (!this.isClosed) this.reconnecting = setTimeout(() => this.connect(), RECONNECT_AFTER_MS);
    });
  }

  /** Resolves on its `ack`, unless another report follows first. */
  report(): Promise<void> {
    this.seq++;
    this.send();
    return new Promise((resolve) => (this.onAnswered = resolve));
  }

  repeatIfUnanswered(): void {
    if (!this.isAnswered && Date.now() - this.sentAtMs > REPEAT_AFTER_MS) this.send();
  }

  /** Without a goodbye, so the broker sends the will. */
  drop(): void {
    this.client?.stream.destroy();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.reconnecting);
    this.drop();
  }

  private send(): void {
    if (!this.client?.connected) return;
    const { seq } = this;
    const tasks = [{ task: TASK, tier: 'standard', ticks: seq * TICKS_PER_REPORT }];
    const report = { epoch: 'held', seq, elapsedMs: seq * REPORT_SPAN_MS, tasks, ack: true };
    this.sentAtMs = Date.now();
    this.client.publish(deviceTopic(this.id, 'report'), JSON.stringify(report), { qos: 1 });
  }

  private hear({ seq }: Ack): void {
    this.answeredSeq = Math.max(this.answeredSeq, seq);
    if (this.isAnswered) this.onAnswered?.();
  }
}
