import type { Duplex } from 'node:stream';
import { pause } from '../../platform/repeat.ts';

/** Messages that arrive this close together share a batch. */
const GATHER_MS = 25;
/** As many as this in that time show a backlog, and it pays to wait for more of it. */
const BACKLOG_MESSAGES = 200;
/** The broker pauses now and then, and half a batch costs nearly as much as a whole one. */
const BACKLOG_LULL_MS = 250;
const MAX_GATHER_MS = 1500;
/** A read this short has emptied the socket. */
const SHORT_READ_BYTES = 16 * 1024;
const READ_MS = 1;
const REST_MS = 10;

interface Queue {
  count: () => number;
  isFull: () => boolean;
}

/** When to read from the broker and when to close a batch, so that each costs the least. */
export class Pacer {
  private wasBacklog = false;
  private readUntilMs = 0;
  private readonly queue: Queue;

  constructor(queue: Queue) {
    this.queue = queue;
  }

  /** Waits for as long as more messages are worth waiting for. */
  async gather(signal: AbortSignal): Promise<void> {
    const { count, isFull } = this.queue;
    let lullMs = 0;
    for (let waitedMs = 0; waitedMs < MAX_GATHER_MS && !isFull(); waitedMs += GATHER_MS) {
      const countBefore = count();
      await pause(GATHER_MS, signal);
      const isFlowing = count() - countBefore >= BACKLOG_MESSAGES;
      lullMs = isFlowing ? 0 : lullMs + GATHER_MS;
      if (lullMs > (this.wasBacklog ? BACKLOG_LULL_MS : 0)) break;
    }
    this.wasBacklog = isFull();
  }

  afterRead(socket: Duplex, readBytes: number): void {
    // Not reading on leaves the rest with the broker, which bounds this process's memory.
    if (this.queue.isFull()) socket.pause();
    else if (readBytes < SHORT_READ_BYTES) this.rest(socket);
  }

  /** The broker writes each message by itself, and waking a reader for each doubles its work. */
  private rest(socket: Duplex): void {
    if (performance.now() < this.readUntilMs) return;
    socket.pause();
    this.readUntilMs = Infinity;
    setTimeout(() => {
      this.readUntilMs = performance.now() + READ_MS;
      if (!this.queue.isFull()) socket.resume();
    }, REST_MS);
  }
}
