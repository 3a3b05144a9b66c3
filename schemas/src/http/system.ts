import { z } from 'zod';
import { instant, wholeBetween } from './common.ts';

export const databaseState = z
  .enum(['ok', 'starting', 'unreachable', 'not_answering', 'read_only', 'cannot_write'])
  .meta({ id: 'DatabaseState' });
export type DatabaseState = z.infer<typeof databaseState>;

export const serviceStatus = z.object({ database: databaseState }).meta({ id: 'ServiceStatus' });

function between(least: number, most: number, description: string) {
  return wholeBetween(least, most).meta({ description });
}

const MAX_DAYS = 36_600;

export const retentionSettings = z
  .strictObject({
    deviceUsageDays: between(62, MAX_DAYS, "Each device's usage and activity by the hour."),
    deviceEventDays: between(31, MAX_DAYS, "Events on a device's timeline."),
    eventsPerDevice: between(100, 100_000, 'The newest events that one device keeps.'),
    refusalDays: between(2, MAX_DAYS, 'Counts of refused messages, from the last of each.'),
    alertDays: between(31, MAX_DAYS, 'Resolved alerts, and mail about alerts.'),
    webhookDeliveryDays: between(1, MAX_DAYS, 'Webhook deliveries that have ended.'),
    messageDays: between(1, MAX_DAYS, "Tasks' messages and logs, and their counts."),
    messagesPerTask: between(1000, 100_000_000, 'The newest messages that one task keeps.'),
    auditDays: between(90, MAX_DAYS, 'Entries of the audit log.'),
  })
  .meta({ id: 'RetentionSettings' });
export type RetentionSettings = z.infer<typeof retentionSettings>;

/** A setting that is left out stays as it is. */
export const retentionChange = retentionSettings.partial({
  messageDays: true,
  messagesPerTask: true,
});
export type RetentionChange = z.infer<typeof retentionChange>;

const usageHold = z.object({
  cause: z.enum(['not_invoiced', 'disputed']),
  tenant: z.string(),
  month: z.string(),
});
export type UsageHold = z.infer<typeof usageHold>;

export const retention = z
  .object({
    settings: retentionSettings,
    lastRunAt: instant.nullable(),
    nextRunAt: instant,
    deviceUsageKeptFrom: instant.nullable(),
    deviceUsageHeldBy: usageHold
      .nullable()
      .meta({ description: 'The oldest month that keeps usage for longer than the setting.' }),
  })
  .meta({ id: 'Retention' });
export type Retention = z.infer<typeof retention>;

export const system = z
  .object({
    processes: z.array(
      z.object({
        id: z.uuid(),
        host: z.string(),
        roles: z.array(z.string()),
        startedAt: instant,
        seenAt: instant,
        isRunning: z.boolean(),
      }),
    ),
    database: z.object({
      version: z.string(),
      edition: z.enum(['plain', 'apache', 'timescale']),
      sizeBytes: z.number(),
    }),
    ingestLagSeconds: z.number().nullable().meta({ description: 'Null when no ingest runs.' }),
    brokerDroppedMessages: z.number(),
    jobs: z.object({
      queued: z.int(),
      running: z.int(),
      retrying: z.int(),
      failed: z.int(),
      oldestQueuedSeconds: z.number(),
    }),
  })
  .meta({ id: 'System' });
export type System = z.infer<typeof system>;
