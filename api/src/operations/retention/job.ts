import { isDeepStrictEqual } from 'node:util';
import { DAY_MS, MINUTE_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import { type Database, whileHoldingLock } from '../../platform/database.ts';
import { repeat } from '../../platform/repeat.ts';
import type { Running, Services } from '../../platform/services.ts';
import type { Sweep } from './batches.ts';
import { thinDeviceUsage } from './device-usage.ts';
import { removeMessageRecords, removeMessages } from './messages.ts';
import {
  removeAuditEntries,
  removeDeviceEvents,
  removeFailedJobs,
  removeWhere,
} from './records.ts';
import { readSettings, RUN_EVERY_MS } from './settings.ts';
import { usageCutoff } from './usage-cutoff.ts';

const LOOK_EVERY_MS = 5 * MINUTE_MS;
const BATCH_ROWS = 5000;
const FAILED_JOB_DAYS = 30;
const PROCESS_DAYS = 1;

/** Removes what the settings no longer keep, and gives how many rows went of each kind. */
export async function applyRetention(
  db: Database,
  now: Date,
  { signal, batchRows = BATCH_ROWS }: { signal?: AbortSignal; batchRows?: number } = {},
) {
  const settings = await readSettings(db);
  const daysAgo = (days: number) => new Date(now.getTime() - days * DAY_MS);
  const sweep: Sweep = {
    db,
    batchRows,
    // Changing the settings is how a person stops a run.
    mayGoOn: async () => !signal?.aborted && isDeepStrictEqual(await readSettings(db), settings),
  };
  const remove = removeWhere.bind(undefined, sweep);
  const alertsBefore = daysAgo(settings.alertDays);
  const messagesBefore = daysAgo(settings.messageDays);

  return {
    deviceEvents: await removeDeviceEvents(
      sweep,
      daysAgo(settings.deviceEventDays),
      settings.eventsPerDevice,
    ),
    refusals: await remove('refusals', sql`last_at < ${daysAgo(settings.refusalDays)}`),
    // A silence outlives its alert, to cover the next spell.
    alerts: await remove(
      'alerts',
      sql`resolved_at < ${alertsBefore} AND coalesce(silenced_until < ${now}, true)`,
    ),
    // Other mail stays: it is an invoice's record, or its key keeps it from being sent twice.
    alertMail: await remove(
      'mail_outbox',
      sql`key LIKE 'alert:%' AND state <> 'queued' AND queued_at < ${alertsBefore}`,
    ),
    webhookDeliveries: await remove(
      'webhook_deliveries',
      sql`state <> 'queued' AND created_at < ${daysAgo(settings.webhookDeliveryDays)}`,
    ),
    messages: await removeMessages(sweep, messagesBefore, settings.messagesPerTask),
    messageRecords: await removeMessageRecords(sweep, messagesBefore, now),
    auditEntries: await removeAuditEntries(sweep, daysAgo(settings.auditDays)),
    failedJobs: await removeFailedJobs(sweep, daysAgo(FAILED_JOB_DAYS)),
    processes: await remove('processes', sql`seen_at < ${daysAgo(PROCESS_DAYS)}`),
    deviceUsage: await thinDeviceUsage(
      sweep,
      (await usageCutoff(db, settings.deviceUsageDays, now)).day,
    ),
  };
}

/** Not a queued job: a first run over years of data takes longer than a job's lease. */
export function startRetention({ config, db, log }: Services): Running {
  async function isDue(): Promise<boolean> {
    const due = db.selectFrom('retention').select('next_run_at');
    return (await due.executeTakeFirstOrThrow()).next_run_at <= new Date();
  }

  async function run(signal: AbortSignal): Promise<void> {
    if (!(await isDue())) return;
    const removed = await applyRetention(db, new Date(), { signal });
    if (signal.aborted) return;
    await db
      .updateTable('retention')
      .set({ last_run_at: new Date(), next_run_at: new Date(Date.now() + RUN_EVERY_MS) })
      .execute();
    log.info({ removed }, 'Applied retention');
  }

  return repeat({ name: 'Retention', restMs: LOOK_EVERY_MS, log }, async (stopping) => {
    if (!(await isDue())) return;
    await whileHoldingLock(config.databaseUrl, 'sublet:retention', stopping, run);
  });
}
