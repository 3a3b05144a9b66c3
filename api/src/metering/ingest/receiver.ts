import type { FloodGuard } from '../flood/guard.ts';
import { type BatchContext, commitBatch } from './batch.ts';
import { DataLane, type TakeData } from './data-lane.ts';
import type { Message } from './decode.ts';
import type { Inbox } from './inbox.ts';

/** A broker that has more sends it at once. */
const BACKLOG_GAP_MS = 1000;

type Context = Omit<BatchContext, 'stopping'> & { takeData: TakeData };

function isData({ channel }: Message): boolean {
  return channel === 'data';
}

/** Commits what arrives in one session, batch after batch, until it is stopped. */
export class Receiver {
  /** Rejects if receiving ends for any reason but `stop`. */
  readonly finished: Promise<void>;

  private readonly stopping = new AbortController();
  private isStopped = false;
  /** When the batch in hand arrived, or the first of a backlog that it continues. */
  private behindSinceMs = 0;
  private backlogAcknowledgedAtMs = -Infinity;
  readonly inbox: Inbox;
  private readonly guard: FloodGuard;
  private readonly context: Context;
  private readonly dataLane: DataLane;

  constructor(inbox: Inbox, guard: FloodGuard, context: Context) {
    this.inbox = inbox;
    this.guard = guard;
    this.context = context;
    const { db, log, takeData } = context;
    const stopping = this.stopping.signal;
    this.dataLane = new DataLane(
      (messages, sentAfterMs) => takeData(messages, { db, log, stopping, sentAfterMs }),
      (error) => this.stopping.abort(error),
    );
    this.finished = this.receive();
  }

  lagMs(nowMs: number): number {
    const isBehind = this.inbox.openMessages > 0 && this.behindSinceMs > 0;
    return isBehind ? nowMs - this.behindSinceMs : 0;
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.stopping.abort();
    await Promise.allSettled([this.finished]);
    await this.dataLane.settle();
    await this.inbox.close();
  }

  private async receive(): Promise<void> {
    const stopping = this.stopping.signal;
    try {
      for (;;) await this.commitNextBatch(stopping);
    } catch (error) {
      if (!this.isStopped || error !== stopping.reason) throw error;
    }
  }

  private async commitNextBatch(stopping: AbortSignal): Promise<void> {
    const { messages, isBacklog, acknowledge } = await this.inbox.nextBatch(stopping);
    const arrivedAtMs = messages[0]?.receivedAtMs ?? Date.now();
    const isSameBacklog = arrivedAtMs < this.backlogAcknowledgedAtMs + BACKLOG_GAP_MS;
    if (!isSameBacklog) this.behindSinceMs = arrivedAtMs;

    const admitted = await this.guard.admit(messages);
    const data = admitted.filter(isData);
    const reports = data.length > 0 ? admitted.filter((message) => !isData(message)) : admitted;
    await commitBatch(reports, { ...this.context, stopping });
    if (data.length === 0 && this.dataLane.isIdle) {
      acknowledge();
    } else {
      const sizeBytes = messages.reduce((sum, message) => sum + message.sizeBytes, 0);
      const { sentAfterMs } = this.guard;
      await this.dataLane.add({ data, sizeBytes, sentAfterMs, acknowledge });
    }

    this.backlogAcknowledgedAtMs = isBacklog ? Date.now() : -Infinity;
    if (isBacklog) return;
    this.behindSinceMs = 0;
    this.guard.caughtUp();
  }
}
