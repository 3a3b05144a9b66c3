import { instant } from '@sublet/schemas/http/common';
import { sql } from 'kysely';
import { z } from 'zod';
import type { Database } from '../../platform/database.ts';
import { readCursor, toPage } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';

interface Entry {
  at: Date;
  id: string;
  source: 'device' | 'server' | 'user';
  kind: string;
  task: string | null;
  message: string | null;
  trap: string | null;
  program: string | null;
}

const position = z.tuple([instant.regex(/^[12]/), z.string().regex(/^[ae]\d{19}$/)]);

/** What the device said, what the server saw, and what users did to it, newest first. */
export async function readTimeline(
  db: Database,
  deviceId: string,
  { cursor, limit }: { cursor?: string | undefined; limit: number },
) {
  const device = db.selectFrom('devices').select('id').where('id', '=', deviceId);
  if (!(await device.executeTakeFirst())) throw notFound('device', deviceId);

  const [beforeAt, beforeId] = readCursor(cursor, position) ?? ['infinity', ''];
  const page = sql`
    WHERE at <= ${beforeAt} AND (at, id) < (${beforeAt}, ${beforeId})
    ORDER BY at DESC, id DESC LIMIT ${limit + 1}`;
  const { rows } = await sql<Entry>`
    WITH reported AS (
      SELECT at, 'e' || lpad(id::text, 19, '0') AS id,
        CASE WHEN event_id IS NULL THEN 'server' ELSE 'device' END AS source,
        kind, task_id AS task, message, trap, program_id AS program
      FROM device_events WHERE device_id = ${deviceId}
    ),
    audited AS (
      SELECT at, 'a' || lpad(id::text, 19, '0') AS id, 'user', action, details ->> 'task', actor,
        NULL, NULL
      FROM audit_log WHERE subject_type = 'device' AND subject_id = ${deviceId}
    )
    SELECT * FROM (
      (SELECT * FROM reported ${page}) UNION ALL (SELECT * FROM audited ${page})
    ) AS entries ${page}`.execute(db);

  return toPage(rows, limit, {
    keyOf: ({ at, id }) => [at, id],
    present: (entry) => ({ ...entry, at: entry.at.toISOString() }),
  });
}
