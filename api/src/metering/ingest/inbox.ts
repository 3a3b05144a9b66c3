import type { MqttClient } from 'mqtt';
import type { Logger } from 'pino';
import { type BrokerAddress, connectService } from '../../platform/broker.ts';
import { pause } from '../../platform/repeat.ts';
import type { Filters } from '../rules/filters.ts';
import type { Message } from './decode.ts';
import { Delivery } from './delivery.ts';
import { Pacer } from './pacer.ts';
import { type Publish, PublishTap } from './publish-tap.ts';

/**
 * The most that MQTT lets a client leave unacknowledged. A batch that large holds several reports
 * of each device, which then cost one write between them.
 */
const MAX_BATCH_MESSAGES = 65_535;
const MAX_WAITING_BYTES = 40 * 1024 * 1024;
const ANSWER_MS = 1000;
const SESSION_NEVER_EXPIRES = 0xffffffff;
const SKIP_RETAINED = 2;

export interface Batch {
  messages: Message[];
  /** Whether the broker seems to have more. */
  isBacklog: boolean;
  /** Lets the broker forget the messages. */
  acknowledge: () => void;
}

/** Devices' messages, which stay the broker's to deliver again until their batch is acknowledged. */
export class Inbox {
  private readonly client: MqttClient;
  private tap: PublishTap | undefined;
  private applyingOn: PublishTap | undefined;
  private appliedFilters: string | undefined;
  private waiting: Delivery[] = [];
  private waitingBytes = 0;
  private unacknowledged = 0;
  private readonly pacer = new Pacer({
    count: () => this.waiting.length,
    isFull: () => this.isFull,
  });
  private onArrival: (() => void) | undefined;
  private filters: Filters;
  private readonly log: Logger;

  constructor(address: BrokerAddress, name: string, filters: Filters, log: Logger) {
    this.filters = filters;
    this.log = log;
    this.client = connectService(address, name, log, {
      clean: false,
      properties: {
        sessionExpiryInterval: SESSION_NEVER_EXPIRES,
        receiveMaximum: MAX_BATCH_MESSAGES,
      },
      wrap: (socket) => {
        this.tap = new PublishTap(socket, (publishes, tap) => this.receive(publishes, tap));
        if (this.isFull) socket.pause();
        return this.tap;
      },
    });
    // On every connection: a broker that was killed may have forgotten the session.
    this.client.on('connect', () => void this.applyFilters());
    this.client.on('close', () => (this.appliedFilters = undefined));
  }

  get isSubscribed(): boolean {
    return this.appliedFilters !== undefined;
  }

  /** Received, and not yet acknowledged. */
  get openMessages(): number {
    return this.unacknowledged;
  }

  setFilters(filters: Filters): void {
    this.filters = filters;
    if (this.appliedFilters !== filters.wanted.join()) void this.applyFilters();
  }

  /** Waits for a message, and for those close behind it. Rejects when the signal aborts. */
  async nextBatch(signal: AbortSignal): Promise<Batch> {
    await this.arrival(signal);
    await this.pacer.gather(signal);
    signal.throwIfAborted();
    return this.takeBatch();
  }

  /**
   * Ends the session if it has no filters and the broker has nothing more for it. The broker
   * answers in order, so whatever it still had would arrive before its answer.
   */
  async endIfDrained(signal: AbortSignal): Promise<boolean> {
    if (this.appliedFilters !== '' || this.unacknowledged > 0) return false;
    const isAnswered = await Promise.race([this.applyFilters(), pause(ANSWER_MS, signal)]);
    if (!isAnswered || this.unacknowledged > 0) return false;
    await this.client.endAsync(false, { properties: { sessionExpiryInterval: 0 } });
    return true;
  }

  close(): Promise<void> {
    return this.client.endAsync(true);
  }

  private get isFull(): boolean {
    return this.waiting.length >= MAX_BATCH_MESSAGES || this.waitingBytes >= MAX_WAITING_BYTES;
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
    const isBacklog = this.isFull;
    this.waiting = [];
    this.waitingBytes = 0;
    this.tap?.socket.resume();
    return { messages: deliveries, isBacklog, acknowledge: () => this.acknowledge(deliveries) };
  }

  /** The new before the old, so that a message may come twice but none is missed. */
  private async applyFilters(): Promise<boolean> {
    // One change at a time, or one could undo another's subscription.
    const { tap } = this;
    if (!this.client.connected || this.applyingOn === tap) return false;
    this.applyingOn = tap;
    const { wanted, unwanted } = this.filters;
    try {
      if (wanted.length > 0) {
        await this.client.subscribeAsync(wanted, { qos: 1, rh: SKIP_RETAINED });
      }
      if (unwanted.length > 0) await this.client.unsubscribeAsync(unwanted);
      this.appliedFilters = wanted.join();
      return true;
    } catch (error) {
      this.log.error({ err: error }, 'The broker did not accept the subscription');
      return false;
    } finally {
      if (this.applyingOn === tap) this.applyingOn = undefined;
    }
  }

  private receive(publishes: Publish[], tap: PublishTap): void {
    const receivedAtMs = Date.now();
    for (const publish of publishes) this.waiting.push(new Delivery(publish, tap, receivedAtMs));
    const readBytes = publishes[0]?.bytes.length ?? 0;
    this.waitingBytes += readBytes;
    this.unacknowledged += publishes.length;
    this.onArrival?.();
    this.pacer.afterRead(tap.socket, readBytes);
  }

  private acknowledge(deliveries: Delivery[]): void {
    this.unacknowledged -= deliveries.length;
    // On another connection the same id may name another message.
    const current = deliveries.filter(({ tap, packetId }) => tap === this.tap && packetId !== 0);
    this.tap?.acknowledge(current.map(({ packetId }) => packetId));
  }
}
