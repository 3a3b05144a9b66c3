import type { Logger } from 'pino';
import type { Database } from '../../platform/database.ts';
import type { Message } from './decode.ts';

/** Past this, the next batch is left with the broker until the lane has caught up. */
const MAX_HELD_BYTES = 40 * 1024 * 1024;

export interface DataContext {
  db: Database;
  log: Logger;
  stopping: AbortSignal;
  /** The messages may have waited in the broker since then. */
  sentAfterMs: number;
}

/** Resolves once each `data` message is stored or refused. */
export type TakeData = (messages: Message[], context: DataContext) => Promise<void>;

/** A batch whose reports are committed. */
interface Held {
  data: Message[];
  sizeBytes: number;
  sentAfterMs: number;
  acknowledge: () => void;
}

/**
 * Stores `data` messages beside the reports, which do not wait for them. MQTT wants acknowledgements
 * in order, so those of later batches do wait.
 */
export class DataLane {
  private held: Held[] = [];
  private heldBytes = 0;
  private draining: Promise<void> | undefined;
  private readonly take: (messages: Message[], sentAfterMs: number) => Promise<void>;
  private readonly onFailure: (error: unknown) => void;

  constructor(take: DataLane['take'], onFailure: DataLane['onFailure']) {
    this.take = take;
    this.onFailure = onFailure;
  }

  get isIdle(): boolean {
    return this.draining === undefined;
  }

  /** Resolves as soon as there is room for another. */
  async add(batch: Held): Promise<void> {
    this.held.push(batch);
    this.heldBytes += batch.sizeBytes;
    this.draining ??= this.drain().catch(this.onFailure);
    if (this.heldBytes > MAX_HELD_BYTES) await this.draining;
  }

  async settle(): Promise<void> {
    await this.draining;
  }

  /** After a failure it never turns idle, so nothing more is acknowledged. */
  private async drain(): Promise<void> {
    for (let [first] = this.held; first; [first] = this.held) {
      const batches = this.held;
      this.held = [];
      await this.take(
        batches.flatMap(({ data }) => data),
        first.sentAfterMs,
      );
      for (const { sizeBytes, acknowledge } of batches) {
        this.heldBytes -= sizeBytes;
        acknowledge();
      }
    }
    this.draining = undefined;
  }
}
