import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_MS } from '@sublet/schemas/durations';
import type { Credentials } from '@sublet/schemas/http/certificates';
import { type Desired, desired } from '@sublet/schemas/mqtt/desired';
import { type Ack, ack, type Report } from '@sublet/schemas/mqtt/report';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import type { FetchRequest } from '@sublet/schemas/mqtt/update';
import mqtt, { type MqttClient } from 'mqtt';
import type { z } from 'zod';
import { errorMessage } from '../system/errors.ts';
import { type Identity, identityOf } from './signing/identity.ts';

const REPEAT_AFTER_MS = 3 * SECOND_MS;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60 * SECOND_MS;
const POLL_MS = 20;
const RETAINED_PATIENCE_MS = 5 * SECOND_MS;

const reportKey = ({ epoch, seq }: Ack) => `${epoch}/${seq}`;

/** Newer totals cover older ones, but no later report says these again. */
const isIrreplaceable = ({ events, receipts, attestation }: Report) =>
  Boolean(events ?? receipts ?? attestation);

function read<Message>(schema: z.ZodType<Message>, payload: Buffer): Message | undefined {
  try {
    return schema.parse(JSON.parse(payload.toString()));
  } catch {
    return undefined;
  }
}

/** One device's side of MQTT. It connects when it has something to send, and never throws. */
export class DeviceConnection extends EventEmitter<{ ack: [Ack]; chunk: [Buffer] }> {
  readonly identity: Identity;
  readonly #mqttUrl: string;
  readonly #credentials: Credentials;
  readonly #unanswered = new Map<string, { report: Report; repeatAtMs: number }>();
  #client: MqttClient | undefined;
  #connecting: Promise<void> | undefined;
  #failure: string | undefined;
  #retry = { atMs: 0, waitMs: FIRST_RETRY_MS };
  #isGoingToSleep = false;
  #desired: Desired | undefined;
  #awaitsRetainedUntilMs = 0;

  constructor(mqttUrl: string, device: { id: string; credentials: Credentials }) {
    super();
    this.identity = identityOf(device.id, device.credentials);
    this.#mqttUrl = mqttUrl;
    this.#credentials = device.credentials;
  }

  /** Gives the reason if there is no connection. After a failure it waits before trying again. */
  async connect({ sendsBirth = true } = {}): Promise<string | undefined> {
    if (this.#client?.connected) return undefined;
    this.#connecting ??= this.#attempt(sendsBirth).finally(() => (this.#connecting = undefined));
    await this.#connecting;
    return this.#failure;
  }

  /** The highest version that has arrived. */
  get desired(): Desired | undefined {
    return this.#desired;
  }

  /** Connects, and on a new connection waits a little for the retained desired state. */
  async listen(): Promise<Desired | undefined> {
    await this.connect();
    while (this.#client?.connected && Date.now() < this.#awaitsRetainedUntilMs) {
      await sleep(POLL_MS);
    }
    return this.#desired;
  }

  /** Remembers a report that asks for an ack, so as to repeat it until it is answered. */
  expectAck(report: Report): void {
    if (!report.final) this.#isGoingToSleep = report.sleeping === true;
    for (const [key, { report: older }] of this.#unanswered) {
      // So that a long outage takes little memory.
      if (older.epoch === report.epoch && !isIrreplaceable(older)) this.#unanswered.delete(key);
    }
    this.#unanswered.set(reportKey(report), { report, repeatAtMs: Date.now() + REPEAT_AFTER_MS });
  }

  /** Without a connection the messages are lost, as a real device's would be. */
  async publish(messages: (Report | string)[]): Promise<void> {
    if (messages.length === 0) return;
    await this.connect();
    for (const message of messages) {
      const payload = typeof message === 'string' ? message : JSON.stringify(message);
      this.#client?.publish(deviceTopic(this.identity.id, 'report'), payload, { qos: 1 });
    }
  }

  /** False if there is no connection: a request for a chunk does not wake the radio. */
  fetch(request: FetchRequest): boolean {
    if (!this.#client?.connected) return false;
    this.#client.publish(deviceTopic(this.identity.id, 'fetch'), JSON.stringify(request));
    return true;
  }

  async send(reports: Report[]): Promise<void> {
    for (const report of reports) if (report.ack) this.expectAck(report);
    await this.publish(reports);
  }

  async repeatUnanswered(): Promise<void> {
    const due = [...this.#unanswered.values()].filter(({ repeatAtMs }) => repeatAtMs <= Date.now());
    for (const waiting of due) waiting.repeatAtMs = Date.now() + REPEAT_AFTER_MS;
    await this.publish(due.map(({ report }) => report));
  }

  /** Waits for every ack. False if the signal aborts first. */
  async settle(signal: AbortSignal): Promise<boolean> {
    while (this.#unanswered.size > 0 && !signal.aborted) {
      await this.repeatUnanswered();
      await sleep(POLL_MS);
    }
    return this.#unanswered.size === 0;
  }

  /** Cuts the connection, so that the broker sends the will. */
  drop(): void {
    this.#client?.end(true);
    this.#client = undefined;
  }

  async close(): Promise<void> {
    await this.#connecting;
    this.drop();
  }

  async #attempt(sendsBirth: boolean): Promise<void> {
    this.drop();
    if (Date.now() < this.#retry.atMs) return;
    try {
      this.#client = await this.#open(sendsBirth);
      this.#failure = undefined;
      this.#retry = { atMs: 0, waitMs: FIRST_RETRY_MS };
    } catch (error) {
      this.#failure = errorMessage(error);
      const { waitMs } = this.#retry;
      this.#retry = { atMs: Date.now() + waitMs, waitMs: Math.min(2 * waitMs, LONGEST_RETRY_MS) };
    }
  }

  async #open(sendsBirth: boolean): Promise<MqttClient> {
    const connection = randomUUID();
    const topic = deviceTopic(this.identity.id, 'status');
    const status = (state: string) => JSON.stringify({ state, connection });
    const options = {
      ...this.#credentials,
      clientId: this.identity.id,
      reconnectPeriod: 0,
      will: { topic, payload: status('offline'), qos: 1 },
    } as const;

    const client = await mqtt.connectAsync(this.#mqttUrl, options, false);
    client.on('error', () => client.end(true));
    const desiredTopic = deviceTopic(this.identity.id, 'desired');
    const chunkTopic = deviceTopic(this.identity.id, 'chunk');
    client.on('message', (from, payload) => {
      if (from === chunkTopic) this.emit('chunk', payload);
      else if (from === desiredTopic) this.#onDesired(read(desired, payload));
      else this.#onAck(read(ack, payload));
    });
    this.#awaitsRetainedUntilMs = Date.now() + RETAINED_PATIENCE_MS;
    // The broker handles a connection's packets in order, so neither needs waiting for.
    client.subscribe([deviceTopic(this.identity.id, 'ack'), chunkTopic, desiredTopic], { qos: 1 });
    if (sendsBirth) client.publish(topic, status('online'), { qos: 1 });
    return client;
  }

  #onDesired(heard: Desired | undefined): void {
    this.#awaitsRetainedUntilMs = 0;
    if (heard && heard.version >= (this.#desired?.version ?? 0)) this.#desired = heard;
  }

  #onAck(answer: Ack | undefined): void {
    if (answer) this.emit('ack', answer);
    if (!answer || !this.#unanswered.delete(reportKey(answer))) return;
    if (this.#isGoingToSleep && this.#unanswered.size === 0) {
      // A sleeper just switches its radio off, so its will fires every time.
      this.#isGoingToSleep = false;
      this.drop();
    }
  }
}
