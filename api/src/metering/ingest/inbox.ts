import { deviceTopic, parseDeviceTopic } from '@sublet/schemas/mqtt/topics';
import type { IPublishPacket, IStream, MqttClient } from 'mqtt';
import type { Logger } from 'pino';
import { connectService } from '../../platform/broker.ts';
import { pause } from '../../platform/repeat.ts';
import type { Message } from './decode.ts';

/**
 * The most that MQTT lets a client leave unacknowledged. A batch that large holds several reports
 * of each device, which then cost one write between them.
 */
const MAX_BATCH_MESSAGES = 65_535;
const MAX_WAITING_BYTES = 40 * 1024 * 1024;
/** Messages that arrive this close together share a batch. */
const GATHER_MS = 25;
/** As many as this in that time show a backlog, and it pays to wait for more of it. */
const BACKLOG_MESSAGES = 200;
const MAX_GATHER_MS = 1000;
const SESSION_NEVER_EXPIRES = 0xffffffff;
const SKIP_RETAINED = 2;

/** Handed this, MQTT.js sends no PUBACK and goes on to the next packet. */
const ACKNOWLEDGE_LATER = new Error('The message is acknowledged once it is committed');
const PUBACK_HEADER = 0x4002;
const PUBACK_BYTES = 4;

interface Delivery extends Message {
  /** Absent at QoS 0. */
  packetId: number | undefined;
  stream: IStream;
}

export interface Batch {
  messages: Message[];
  /** Lets the broker forget the messages. */
  acknowledge: () => void;
}

/** Devices' messages, which stay the broker's to deliver again until their batch is acknowledged. */
export class Inbox {
  isSubscribed = false;

  private readonly client: MqttClient;
  private waiting: Delivery[] = [];
  private waitingBytes = 0;
  private resumeReading: (() => void) | undefined;
  private onArrival: (() => void) | undefined;

  constructor(mqttUrl: string, name: string, log: Logger) {
    this.client = connectService(mqttUrl, name, log, {
      clean: false,
      // Its own debug log costs time on every packet, even when it is off.
      log: () => undefined,
      properties: {
        sessionExpiryInterval: SESSION_NEVER_EXPIRES,
        receiveMaximum: MAX_BATCH_MESSAGES,
      },
    });
    this.client.handleMessage = (packet, done) => {
      this.receive(packet, () => done(ACKNOWLEDGE_LATER));
    };
    // On every connection: a broker that was killed may have forgotten the session.
    this.client.on('connect', () => this.subscribe(log));
    this.client.on('close', () => (this.isSubscribed = false));
  }

  /** Waits for a message, and for those close behind it. Rejects when the signal aborts. */
  async nextBatch(signal: AbortSignal): Promise<Batch> {
    await this.arrival(signal);
    for (let waitedMs = 0; waitedMs < MAX_GATHER_MS; waitedMs += GATHER_MS) {
      const countBefore = this.waiting.length;
      await pause(GATHER_MS, signal);
      const isFlowing = this.waiting.length - countBefore >= BACKLOG_MESSAGES;
      if (!isFlowing) break;
    }
    signal.throwIfAborted();
    return this.takeBatch();
  }

  close(): Promise<void> {
    return this.client.endAsync(true);
  }

  /** Resolves when a message is waiting, or when the signal aborts. */
  private async arrival(signal: AbortSignal): Promise<void> {
    if (this.waiting.length > 0 || signal.aborted) return;
    await new Promise<void>((resolve) => {
      const wake = () => {
        signal.removeEventListener('abort', wake);
        this.onArrival = undefined;
        resolve();
      };
      this.onArrival = wake;
      signal.addEventListener('abort', wake);
    });
  }

  private takeBatch(): Batch {
    const deliveries = this.waiting;
    this.waiting = [];
    this.waitingBytes = 0;

    const resume = this.resumeReading;
    this.resumeReading = undefined;
    resume?.();
    return { messages: deliveries, acknowledge: () => this.acknowledge(deliveries) };
  }

  private subscribe(log: Logger): void {
    const topics = [deviceTopic('+', 'report'), deviceTopic('+', 'status')];
    this.client.subscribe(topics, { qos: 1, rh: SKIP_RETAINED }, (error) => {
      if (error) log.error({ err: error }, 'The broker did not accept the subscription');
      this.isSubscribed = !error;
    });
  }

  private receive(packet: IPublishPacket, readOn: () => void): void {
    const { deviceId, channel } = parseDeviceTopic(packet.topic);
    const sizeBytes = packet.payload.length;
    this.waiting.push({
      deviceId,
      channel,
      payload: packet.payload.toString(),
      sizeBytes,
      receivedAtMs: Date.now(),
      packetId: packet.qos > 0 ? packet.messageId : undefined,
      stream: this.client.stream,
    });
    this.waitingBytes += sizeBytes;
    this.onArrival?.();

    // Not reading on leaves the rest with the broker, which bounds this process's memory.
    const isFull = this.waiting.length >= MAX_BATCH_MESSAGES;
    if (isFull || this.waitingBytes >= MAX_WAITING_BYTES) this.resumeReading = readOn;
    else readOn();
  }

  private acknowledge(deliveries: Delivery[]): void {
    const { stream } = this.client;
    const packets = Buffer.alloc(deliveries.length * PUBACK_BYTES);
    let length = 0;
    for (const delivery of deliveries) {
      // On another connection the same id may name another message.
      if (delivery.packetId === undefined || delivery.stream !== stream) continue;
      length = packets.writeUInt16BE(PUBACK_HEADER, length);
      length = packets.writeUInt16BE(delivery.packetId, length);
    }
    if (length > 0 && this.client.connected) stream.write(packets.subarray(0, length));
  }
}
