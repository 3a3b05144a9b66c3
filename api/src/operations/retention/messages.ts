import { DAY_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import type { Sweep } from './batches.ts';
import { removeWhere } from './records.ts';

/** How long a batch that comes again is recognised. */
const BATCH_ID_DAYS = 2;

/** Removes messages that are too old, and those of a task beyond its newest `cap`. */
export async function removeMessages(sweep: Sweep, before: Date, cap: number): Promise<number> {
  let total = 0;
  for (const counter of await sweep.db.selectFrom('message_counters').selectAll().execute()) {
    const ofTask = sql`task_id = ${counter.task_id}`;
    const lastDoomed = Number(counter.last_number) - cap;
    total += await removeWhere(sweep, 'messages', sql`${ofTask} AND number <= ${lastDoomed}`);
    total += await removeWhere(sweep, 'messages', sql`${ofTask} AND at < ${before}`);
  }
  return total;
}

/** What is kept about messages: their counts, their batches' ids, and allowances long since full. */
export async function removeMessageRecords(sweep: Sweep, before: Date, now: Date): Promise<number> {
  const staleMs = now.getTime() - BATCH_ID_DAYS * DAY_MS;
  return (
    (await removeWhere(sweep, 'message_counts', sql`hour < ${before}`)) +
    (await removeWhere(sweep, 'message_batches', sql`received_at < ${new Date(staleMs)}`)) +
    (await removeWhere(sweep, 'message_allowances', sql`spent_until_ms < ${staleMs}`))
  );
}
