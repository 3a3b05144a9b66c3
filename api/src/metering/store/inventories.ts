import { reportedServices } from '@sublet/schemas/mqtt/diagnosis';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { given, instantIn } from '../../platform/rows.ts';
import type { Ledger } from '../rules/ledger.ts';

export type ReportedInventory = NonNullable<Ledger['inventory']> & { deviceId: string };

async function saveImages(db: Database, reported: ReportedInventory[]): Promise<void> {
  const rows = reported.map(
    ({ deviceId, receivedAtMs, firmware, connection, update, ...rest }) => ({
      deviceId,
      receivedAtMs,
      ...firmware,
      takesConnection: connection != null,
      revision: connection?.revision,
      failedRevision: connection?.failedRevision,
      attempt: update?.attempt,
      stage: update?.stage,
      receivedBytes: update?.receivedBytes,
      reason: update?.reason,
      services: reportedServices.parse(rest),
    }),
  );
  const images = given(rows, {
    deviceId: 'text',
    receivedAtMs: 'bigint',
    chip: 'text',
    version: 'text',
    digest: 'text',
    takesConnection: 'boolean',
    revision: 'bigint',
    failedRevision: 'bigint',
    onTrial: 'boolean',
    takesUpdates: 'boolean',
    attempt: 'bigint',
    stage: 'text',
    receivedBytes: 'bigint',
    reason: 'text',
    services: 'jsonb',
  });
  await sql`
    INSERT INTO device_inventories (
      device_id, reported_at, chip, firmware_version, image_digest,
      takes_connection, connection_revision, failed_connection_revision,
      on_trial, takes_updates, update_attempt, update_stage, update_received_bytes, update_reason,
      services
    )
    SELECT "deviceId", ${instantIn('receivedAtMs')}, chip, version, digest,
      "takesConnection", coalesce(revision, 0), "failedRevision",
      coalesce("onTrial", false), coalesce("takesUpdates", false),
      attempt, stage, "receivedBytes", reason, services
    FROM ${images}
    ON CONFLICT (device_id) DO UPDATE SET
      reported_at = excluded.reported_at,
      chip = excluded.chip,
      firmware_version = excluded.firmware_version,
      image_digest = excluded.image_digest,
      takes_connection = excluded.takes_connection,
      connection_revision = excluded.connection_revision,
      failed_connection_revision = excluded.failed_connection_revision,
      on_trial = excluded.on_trial,
      takes_updates = excluded.takes_updates,
      update_attempt = excluded.update_attempt,
      update_stage = excluded.update_stage,
      update_received_bytes = excluded.update_received_bytes,
      update_reason = excluded.update_reason,
      services = excluded.services`.execute(db);
}

async function savePrograms(db: Database, reported: ReportedInventory[]): Promise<void> {
  const deviceIds = reported.map(({ deviceId }) => deviceId);
  await db.deleteFrom('reported_programs').where(isAnyOf('device_id', deviceIds)).execute();

  const rows = reported.flatMap(({ deviceId, tasks }) =>
    tasks.map((task) => ({ deviceId, ...task })),
  );
  if (rows.length === 0) return;
  // A task that is listed twice must not cost the report its usage.
  await sql`
    INSERT INTO reported_programs (device_id, task_id, program_id, state)
    SELECT * FROM ${given(rows, { deviceId: 'text', task: 'text', program: 'text', state: 'text' })}
    ON CONFLICT DO NOTHING`.execute(db);
}

/** The time is now and not the report's, so a late report cannot reach an invoiced month. */
async function followProgramWaits(db: Database, deviceIds: string[]): Promise<void> {
  const { rows } = await sql`
    SELECT update_program_waits(array_agg(id), clock_timestamp())
    FROM program_placements WHERE device_id = ANY(${deviceIds}) HAVING count(*) > 0`.execute(db);
  if (rows.length > 0) await announce(db, ['programs']);
}

/** Replaces the inventory of each device that sent one. Most batches have none, and cost no query. */
export async function saveInventories(db: Database, reported: ReportedInventory[]): Promise<void> {
  if (reported.length === 0) return;
  await saveImages(db, reported);
  await savePrograms(db, reported);
  await followProgramWaits(
    db,
    reported.map(({ deviceId }) => deviceId),
  );
}
