import type { Logger } from 'pino';
import { type Database, sqlStateOf } from '../../platform/database.ts';
import { pause } from '../../platform/repeat.ts';
import type { PlacementCache } from '../store/placement-cache.ts';
import { saveRefusals } from '../store/refusals.ts';
import { commitMessages, type DueAck, groupByDevice, refused } from './commit.ts';
import type { Message } from './decode.ts';

/** Small enough that HTTP requests get their turn, and that few objects outlive a collection. */
const MESSAGES_PER_TRANSACTION = 2500;
const DEVICES_PER_TRANSACTION = 500;
/** While the database writes one part, this process counts the next. */
const CONCURRENT_TRANSACTIONS = 3;
const RETRY_MS = 500;

/** Bad data, a broken constraint, or a limit of PostgreSQL's. */
const DATA_FAULT_SQL_STATES = /^(22|23|54)/;

/** The counts are since the process started. */
export interface Progress {
  messages: number;
  refused: number;
  failedCommits: number;
  /** The latest attempt to commit failed, and not for a message's fault. */
  isStalled: boolean;
}

export interface BatchContext {
  db: Database;
  log: Logger;
  placementCache: PlacementCache;
  progress: Progress;
  /** False while sessions share the reports, so that one may overtake its device's birth. */
  isOrdered: () => boolean;
  answer: (acks: DueAck[]) => void;
  stopping: AbortSignal;
}

/** Splits a batch so that each device's messages stay together and in order. */
function splitByDevice(messages: readonly Message[]): Message[][] {
  const parts: Message[][] = [];
  let part: Message[] = [];
  let devices = 0;
  for (const own of groupByDevice(messages).values()) {
    for (const message of own) part.push(message);
    if (part.length < MESSAGES_PER_TRANSACTION && ++devices < DEVICES_PER_TRANSACTION) continue;
    parts.push(part);
    part = [];
    devices = 0;
  }
  return part.length > 0 ? [...parts, part] : parts;
}

function isDataFault(error: unknown): boolean {
  return error instanceof RangeError || DATA_FAULT_SQL_STATES.test(sqlStateOf(error) ?? '');
}

/** Halves the messages until the one that cannot be stored stands alone, and refuses only that. */
async function commitAroundFault(messages: Message[], context: BatchContext): Promise<void> {
  if (messages.length > 1) {
    const middle = Math.ceil(messages.length / 2);
    await commitPart(messages.slice(0, middle), context);
    await commitPart(messages.slice(middle), context);
    return;
  }
  const refusal = { cause: 'malformed', detail: 'The message could not be stored.' } as const;
  await saveRefusals(
    context.db,
    messages.map((message) => refused(message, refusal)),
  );
  context.progress.messages += 1;
  context.progress.refused += 1;
}

async function commitPart(messages: Message[], context: BatchContext): Promise<void> {
  const { db, log, placementCache, progress, answer, stopping } = context;
  for (;;) {
    stopping.throwIfAborted();
    try {
      const committed = await commitMessages(db, messages, placementCache, context.isOrdered());
      progress.messages += messages.length;
      progress.refused += committed.refusedCount;
      progress.isStalled = false;
      answer(committed.acks);
      return;
    } catch (error) {
      log.error({ err: error, messages: messages.length }, 'Messages were not committed');
      progress.failedCommits += 1;
      if (isDataFault(error)) return commitAroundFault(messages, context);
      progress.isStalled = true;
      await pause(RETRY_MS, stopping);
    }
  }
}

/** Resolves once every message is committed or refused, and keeps trying until told to stop. */
export async function commitBatch(messages: Message[], context: BatchContext): Promise<void> {
  const parts = splitByDevice(messages).values();

  async function work(): Promise<void> {
    for (const part of parts) await commitPart(part, context);
  }

  const outcomes = await Promise.allSettled(Array.from({ length: CONCURRENT_TRANSACTIONS }, work));
  for (const outcome of outcomes) {
    if (outcome.status === 'rejected') throw outcome.reason;
  }
}
