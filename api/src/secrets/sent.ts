import { sql } from 'kysely';
import type { Database, Tables } from '../platform/database.ts';
import { isAnyOf } from '../platform/queries.ts';
import { given } from '../platform/rows.ts';

/** A task's secrets as one device was last sent them. */
export type Sent = Omit<Tables['sealed_secrets'], 'after_event_id'>;

const COLUMNS = {
  device_id: 'text',
  task_id: 'text',
  serial: 'text',
  point: 'text',
  sealed: 'text',
  secret_ids: 'bigint[]',
  versions: 'integer[]',
};

export function keyOf(deviceId: string, task: string): string {
  return `${deviceId}/${task}`;
}

export async function readSent(db: Database, deviceIds: string[]): Promise<Map<string, Sent>> {
  const rows = await db
    .selectFrom('sealed_secrets')
    .selectAll()
    .where(isAnyOf('device_id', deviceIds))
    .execute();
  return new Map(rows.map((row) => [keyOf(row.device_id, row.task_id), row]));
}

async function forget(db: Database, rows: Sent[]): Promise<void> {
  const [deviceIds, tasks] = [rows.map((row) => row.device_id), rows.map((row) => row.task_id)];
  await sql`
    DELETE FROM sealed_secrets WHERE (device_id, task_id) IN (
      SELECT * FROM unnest(${deviceIds}::text[], ${tasks}::text[]))`.execute(db);
}

async function store(db: Database, rows: Sent[]): Promise<void> {
  const asText = rows.map((row) => ({
    ...row,
    point: row.point.toString('base64'),
    sealed: row.sealed?.toString('base64'),
  }));
  await sql`
    INSERT INTO sealed_secrets AS sent
    SELECT device_id, task_id, serial, decode(point, 'base64'), decode(sealed, 'base64'),
      secret_ids, versions, (
        SELECT coalesce(max(id), 0) FROM device_events
        WHERE kind = 'secrets_refused' AND device_id = given.device_id AND task_id = given.task_id)
    FROM ${given(asText, COLUMNS)}
    ON CONFLICT (device_id, task_id) DO UPDATE SET
      serial = excluded.serial, point = excluded.point, sealed = excluded.sealed,
      secret_ids = excluded.secret_ids, versions = excluded.versions,
      after_event_id = CASE WHEN sent.sealed = excluded.sealed
        THEN sent.after_event_id ELSE excluded.after_event_id END`.execute(db);
}

/** Puts `after` in the place of `before`. A row that is the same object in both is not written. */
export async function replaceSent(db: Database, before: Map<string, Sent>, after: Sent[]) {
  const kept = new Set(after.map((row) => keyOf(row.device_id, row.task_id)));
  const gone = [...before].filter(([key]) => !kept.has(key)).map(([, row]) => row);
  if (gone.length > 0) await forget(db, gone);

  const changed = after.filter((row) => before.get(keyOf(row.device_id, row.task_id)) !== row);
  if (changed.length > 0) await store(db, changed);
}
