import { HOUR_MS } from '@sublet/schemas/durations';
import type { Retention, RetentionChange, RetentionSettings } from '@sublet/schemas/http/system';
import type { Database } from '../../platform/database.ts';
import { instantOrNull } from '../../platform/queries.ts';
import { usageCutoff } from './usage-cutoff.ts';

export const RUN_EVERY_MS = HOUR_MS;

export function readSettings(db: Database): Promise<RetentionSettings> {
  return db
    .selectFrom('retention')
    .select([
      'device_usage_days as deviceUsageDays',
      'device_event_days as deviceEventDays',
      'events_per_device as eventsPerDevice',
      'refusal_days as refusalDays',
      'alert_days as alertDays',
      'webhook_delivery_days as webhookDeliveryDays',
      'message_days as messageDays',
      'messages_per_task as messagesPerTask',
      'audit_days as auditDays',
    ])
    .executeTakeFirstOrThrow();
}

export async function changeSettings(db: Database, settings: RetentionChange, now: Date) {
  await db
    .updateTable('retention')
    .set({
      device_usage_days: settings.deviceUsageDays,
      device_event_days: settings.deviceEventDays,
      events_per_device: settings.eventsPerDevice,
      refusal_days: settings.refusalDays,
      alert_days: settings.alertDays,
      webhook_delivery_days: settings.webhookDeliveryDays,
      message_days: settings.messageDays,
      messages_per_task: settings.messagesPerTask,
      audit_days: settings.auditDays,
      next_run_at: new Date(now.getTime() + RUN_EVERY_MS),
    })
    .execute();
}

export async function readRetention(db: Database, now: Date): Promise<Retention> {
  const settings = await readSettings(db);
  const row = await db.selectFrom('retention').selectAll().executeTakeFirstOrThrow();
  const { heldBy } = await usageCutoff(db, settings.deviceUsageDays, now);
  return {
    settings,
    lastRunAt: instantOrNull(row.last_run_at),
    nextRunAt: row.next_run_at.toISOString(),
    deviceUsageKeptFrom: instantOrNull(row.device_usage_kept_from),
    deviceUsageHeldBy: heldBy,
  };
}
