import { MINUTE_MS } from '@sublet/schemas/durations';
import { DEFAULT_MESSAGE_BYTES_PER_HOUR } from '@sublet/schemas/mqtt/data';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { isAnyOf } from '../platform/queries.ts';
import { given, instantIn } from '../platform/rows.ts';
import { type Batch, Intake, type Source, sourceKey, tasksIn } from './rules/intake.ts';

/** A device runs a task until it hears that the placement has ended. */
const PLACEMENT_GRACE_MS = 5 * MINUTE_MS;

const SET_TIME_LIMITS = sql`
  SELECT set_config('lock_timeout', '3s', true), set_config('statement_timeout', '10s', true)`;

/** A device's word about a task that it does not run. */
export interface Stray {
  device: string;
  task: string;
}

type Placed = Omit<Source, 'spentUntilMs'>;

async function findPlaced(db: Database, named: Stray[], sentAfterMs: number): Promise<Placed[]> {
  const { rows } = await sql<Placed>`
    SELECT task, device,
      coalesce(message_bytes_per_hour, ${DEFAULT_MESSAGE_BYTES_PER_HOUR}) AS "bytesPerHour",
      (extract(epoch FROM min(since)) * 1000)::float8 AS "placedAtMs"
    FROM ${given(named, { task: 'text', device: 'text' })}
    JOIN placements ON task_id = task AND device_id = device
    JOIN tasks ON tasks.id = task
    WHERE until IS NULL OR until > ${new Date(sentAfterMs - PLACEMENT_GRACE_MS)}
    GROUP BY task, device, message_bytes_per_hour`.execute(db);
  return rows;
}

/** A task's counter guards its allowances and counts too. Gives each task's last number. */
async function lockCounters(db: Database, tasks: string[]): Promise<Map<string, number>> {
  const { rows } = await sql<{ task_id: string; last_number: string }>`
    INSERT INTO message_counters AS counter (task_id)
    SELECT DISTINCT unnest(${tasks}::text[]) ORDER BY 1
    ON CONFLICT (task_id) DO UPDATE SET last_number = counter.last_number
    RETURNING task_id, last_number`.execute(db);
  return new Map(rows.map((row) => [row.task_id, Number(row.last_number)]));
}

async function addAllowances(db: Database, placed: Placed[]): Promise<Source[]> {
  const tasks = [...new Set(placed.map(({ task }) => task))];
  const devices = [...new Set(placed.map(({ device }) => device))];
  const rows = await db
    .selectFrom('message_allowances')
    .selectAll()
    .where(isAnyOf('task_id', tasks))
    .where(isAnyOf('device_id', devices))
    .execute();
  const stored = new Map(rows.map((row) => [sourceKey(row.task_id, row.device_id), row]));

  return placed.map((one) => {
    const row = stored.get(sourceKey(one.task, one.device));
    const spentUntilMs = row?.bytes_per_hour === one.bytesPerHour ? row.spent_until_ms : 0;
    return { ...one, spentUntilMs };
  });
}

/** Records the batches' ids, and gives the batches that had not been seen, in their order. */
async function claimNew(db: Database, batches: Batch[]): Promise<Batch[]> {
  const ids = batches.map(({ deviceId, id }) => ({ deviceId, id }));
  const { rows } = await sql<{ key: string }>`
    INSERT INTO message_batches (device_id, id)
    SELECT "deviceId", id FROM ${given(ids, { deviceId: 'text', id: 'text' })} ORDER BY 1, 2
    ON CONFLICT DO NOTHING
    RETURNING device_id || '/' || id AS key`.execute(db);
  const unseen = new Set(rows.map(({ key }) => key));
  return batches.filter(({ deviceId, id }) => unseen.delete(`${deviceId}/${id}`));
}

async function save(db: Database, intake: Intake): Promise<void> {
  const messages = given(intake.messages, {
    task: 'text',
    number: 'bigint',
    device: 'text',
    kind: 'text',
    topic: 'text',
    atMs: 'float8',
    payload: 'text',
    fields: 'jsonb',
  });
  const charged = given<Omit<Source, 'placedAtMs'>>([...intake.charged], {
    task: 'text',
    device: 'text',
    bytesPerHour: 'integer',
    spentUntilMs: 'float8',
  });
  const tallies = given([...intake.tallies.values()], {
    task: 'text',
    lastNumber: 'bigint',
    stored: 'bigint',
    storedBytes: 'bigint',
    droppedOnDevices: 'bigint',
    droppedByServer: 'bigint',
  });

  await sql`
    WITH tallies AS (SELECT * FROM ${tallies}),
    inserted AS (
      INSERT INTO messages (task_id, number, device_id, kind, topic, at, payload, fields)
      SELECT task, number, device, kind, topic, ${instantIn('atMs')}, decode(payload, 'base64'), fields
      FROM ${messages}
    ),
    charged AS (
      INSERT INTO message_allowances (task_id, device_id, bytes_per_hour, spent_until_ms)
      SELECT task, device, "bytesPerHour", "spentUntilMs" FROM ${charged}
      ON CONFLICT (task_id, device_id) DO UPDATE
      SET bytes_per_hour = excluded.bytes_per_hour, spent_until_ms = excluded.spent_until_ms
    ),
    numbered AS (
      UPDATE message_counters SET last_number = "lastNumber" FROM tallies WHERE task_id = task
    )
    INSERT INTO message_counts AS counts
      (task_id, hour, stored, stored_bytes, dropped_on_devices, dropped_by_server)
    SELECT task, date_trunc('hour', now(), 'UTC'),
      stored, "storedBytes", "droppedOnDevices", "droppedByServer"
    FROM tallies
    ON CONFLICT (task_id, hour) DO UPDATE SET
      stored = counts.stored + excluded.stored,
      stored_bytes = counts.stored_bytes + excluded.stored_bytes,
      dropped_on_devices = counts.dropped_on_devices + excluded.dropped_on_devices,
      dropped_by_server = counts.dropped_by_server + excluded.dropped_by_server`.execute(db);
}

/** Stores each batch once, in one transaction. None was sent before `sentAfterMs`. */
export function storeBatches(pool: Database, batches: Batch[], sentAfterMs: number) {
  const named = batches.flatMap((batch) =>
    tasksIn(batch).map((task) => ({ task, device: batch.deviceId })),
  );

  return pool.transaction().execute(async (db): Promise<Stray[]> => {
    await SET_TIME_LIMITS.execute(db);
    const placed = await findPlaced(db, named, sentAfterMs);
    const keys = new Set(placed.map(({ task, device }) => sourceKey(task, device)));
    const isPlaced = (task: string, device: string) => keys.has(sourceKey(task, device));

    if (placed.length > 0) {
      const tasks = placed.map(({ task }) => task);
      const lastNumbers = await lockCounters(db, tasks);
      const intake = new Intake(await addAllowances(db, placed), lastNumbers, sentAfterMs);
      for (const batch of await claimNew(db, batches)) intake.take(batch);
      await save(db, intake);
    }
    return named.filter(({ task, device }) => !isPlaced(task, device));
  });
}
