import type { Database } from './database.ts';

declare module './database.ts' {
  interface Tables {
    retention: {
      device_usage_days: number;
      device_event_days: number;
      events_per_device: number;
      refusal_days: number;
      alert_days: number;
      webhook_delivery_days: number;
      message_days: number;
      messages_per_task: number;
      audit_days: number;
      next_run_at: Date;
      last_run_at: Date | null;
      device_usage_kept_from: Date | null;
      audit_kept_from: Date | null;
    };
    device_event_cuts: { device_id: string; kept_from: Date };
  }
}

export type CutRecord = 'device_usage' | 'audit';

/**
 * Where a record begins, if retention has cut it and a range from `from` reaches before that.
 * Read it after the data, so that no cut falls between the two unseen.
 */
export async function keptFrom(db: Database, record: CutRecord, from?: Date | string) {
  const { start } = await db
    .selectFrom('retention')
    .select(`${record}_kept_from as start`)
    .executeTakeFirstOrThrow();
  return start && new Date(from ?? 0) < start ? start.toISOString() : undefined;
}

/** A timeline is made of the device's events and of the audit log. */
export async function timelineKeptFrom(db: Database, deviceId: string) {
  const { enrolled_at, kept_from } = await db
    .selectFrom('devices')
    .leftJoin('device_event_cuts', 'device_event_cuts.device_id', 'devices.id')
    .select(['enrolled_at', 'kept_from'])
    .where('id', '=', deviceId)
    .executeTakeFirstOrThrow();
  return (await keptFrom(db, 'audit', kept_from ?? enrolled_at)) ?? kept_from?.toISOString();
}
