import type { DataContext } from '../metering/ingest/data-lane.ts';
import type { Message } from '../metering/ingest/decode.ts';
import type { Refusal } from '../metering/rules/ledger.ts';
import { type RefusedMessage, saveRefusals } from '../metering/store/refusals.ts';
import { isDatabaseUnavailable, sqlStateOf } from '../platform/database.ts';
import { pause } from '../platform/repeat.ts';
import { decodeBatch } from './decode.ts';
import type { Batch } from './rules/intake.ts';
import { type Stray, storeBatches } from './store.ts';

/** Up to 6,400 entries, so that reports soon get the thread back. */
const BATCHES_PER_TRANSACTION = 100;
const MAX_ATTEMPTS = 3;
const RETRY_MS = 500;

/** Bad data, a broken constraint, or a limit of PostgreSQL's. */
const DATA_FAULT_SQL_STATES = /^(22|23|54)/;

const NOT_STORED: Refusal = { cause: 'not_stored', detail: 'A data message could not be stored.' };

/** With no sample, which staff would read. */
function refused(deviceId: string, refusal: Refusal): RefusedMessage {
  return { ...refusal, deviceId, payload: '' };
}

function notPlaced({ device, task }: Stray): RefusedMessage {
  const detail = `A data message names the task "${task}", which is not placed here.`;
  return refused(device, { cause: 'not_placed', detail });
}

function isDataFault(error: unknown): boolean {
  return DATA_FAULT_SQL_STATES.test(sqlStateOf(error) ?? '');
}

/** PostgreSQL's errors quote rows and values, which are a tenant's, so only the code is logged. */
function logFailure({ log }: DataContext, error: unknown): void {
  const sqlState = sqlStateOf(error);
  log.error(sqlState ? { sqlState } : { err: error }, "Tasks' messages were not committed");
}

/** Waits out an outage, which holds up reports anyway. Any other failure gets a few attempts. */
async function storePatiently(batches: Batch[], context: DataContext): Promise<Stray[]> {
  let failures = 0;
  for (;;) {
    context.stopping.throwIfAborted();
    try {
      return await storeBatches(context.db, batches, context.sentAfterMs);
    } catch (error) {
      logFailure(context, error);
      if (!isDatabaseUnavailable(error)) failures += 1;
      if (isDataFault(error) || failures >= MAX_ATTEMPTS) throw error;
      await pause(RETRY_MS, context.stopping);
    }
  }
}

/** One turn of the data lane. */
class Reception {
  readonly refusals: RefusedMessage[] = [];
  /** The fault is not one batch's, so trying the rest would only keep the broker waiting. */
  private hasGivenUp = false;
  private readonly context: DataContext;

  constructor(context: DataContext) {
    this.context = context;
  }

  async take(messages: Message[]): Promise<void> {
    const batches: Batch[] = [];
    for (const message of messages) {
      const decoded = this.hasGivenUp ? NOT_STORED : decodeBatch(message);
      if ('cause' in decoded) this.refusals.push(refused(message.deviceId, decoded));
      else batches.push(decoded);
    }
    if (batches.length > 0) await this.store(batches);
  }

  /** If the data is at fault, halves it until the one bad batch stands alone. */
  private async store(batches: Batch[]): Promise<void> {
    try {
      for (const stray of await storePatiently(batches, this.context)) {
        this.refusals.push(notPlaced(stray));
      }
    } catch (error) {
      this.context.stopping.throwIfAborted();
      if (!isDataFault(error)) this.hasGivenUp = true;
      if (this.hasGivenUp || batches.length === 1) {
        this.refusals.push(...batches.map(({ deviceId }) => refused(deviceId, NOT_STORED)));
        return;
      }
      const middle = Math.ceil(batches.length / 2);
      await this.store(batches.slice(0, middle));
      await this.store(batches.slice(middle));
    }
  }
}

/** Stores or refuses each `data` message. It rejects only when it is told to stop. */
export async function receiveData(messages: Message[], context: DataContext): Promise<void> {
  const reception = new Reception(context);
  for (let start = 0; start < messages.length; start += BATCHES_PER_TRANSACTION) {
    await reception.take(messages.slice(start, start + BATCHES_PER_TRANSACTION));
  }
  await saveRefusals(context.db, reception.refusals).catch((error: unknown) => {
    context.log.warn({ err: error }, 'Refused data messages were not counted');
  });
}
