import type { FloodGuard } from '../flood/guard.ts';
import { type BatchContext, commitBatch } from './batch.ts';
import type { Inbox } from './inbox.ts';

/** A broker that has more sends it at once. */
const BACKLOG_GAP_MS = 1000;

/** Commits what arrives in one session, batch after batch, until it is stopped. */
export class Receiver {
  /** Rejects if receiving ends for any reason but `stop`. */
  readonly finished: Promise<void>;

  private readonly stopping = new AbortController();
  /** When the batch in hand arrived, or the first of a backlog that it continues. */
  private behindSinceMs = 0;
  private backlogAcknowledgedAtMs = -Infinity;
  readonly inbox: Inbox;
  private readonly guard: FloodGuard;
  private readonly context: Omit<BatchContext, 'stopping'>;

  constructor(inbox: Inbox, guard: FloodGuard, context: Omit<BatchContext, 'stopping'>) {
    this.inbox = inbox;
    this.guard = guard;
    this.context = context;
    this.finished = this.receive();
  }

  lagMs(nowMs: number): number {
    const isBehind = this.inbox.openMessages > 0 && this.behindSinceMs > 0;
    return isBehind ? nowMs - this.behindSinceMs : 0;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.allSettled([this.finished]);
    await this.inbox.close();
  }

  private async receive(): Promise<void> {
    const stopping = this.stopping.signal;
    try {
      for (;;) await this.commitNextBatch(stopping);
    } catch (error) {
      if (error !== stopping.reason) throw error;
    }
  }

  private async commitNextBatch(stopping: AbortSignal): Promise<void> {
    const { messages, isBacklog, acknowledge } = await this.inbox.nextBatch(stopping);
    const arrivedAtMs = messages[0]?.receivedAtMs ?? Date.now();
    const isSameBacklog = arrivedAtMs < this.backlogAcknowledgedAtMs + BACKLOG_GAP_MS;
    if (!isSameBacklog) this.behindSinceMs = arrivedAtMs;

    await commitBatch(await this.guard.admit(messages), { ...this.context, stopping });
    acknowledge();

    this.backlogAcknowledgedAtMs = isBacklog ? Date.now() : -Infinity;
    if (isBacklog) return;
    this.behindSinceMs = 0;
    this.guard.caughtUp();
  }
}
