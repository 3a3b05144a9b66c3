import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { given } from '../../platform/rows.ts';
import type { Refusal } from '../rules/ledger.ts';
import { storableText } from '../rules/timeline.ts';

export interface RefusedMessage extends Refusal {
  deviceId: string;
  payload: string;
}

/** Counts refusals by device and cause, keeping the latest of each as a sample. */
export async function saveRefusals(db: Database, refused: RefusedMessage[]): Promise<void> {
  if (refused.length === 0) return;
  const rows = refused.map(({ deviceId, cause, detail, payload }, position) => ({
    position,
    deviceId,
    cause,
    detail: storableText(detail),
    sample: storableText(payload),
  }));
  const messages = given(rows, {
    position: 'integer',
    deviceId: 'text',
    cause: 'text',
    detail: 'text',
    sample: 'text',
  });

  await sql`
    INSERT INTO refusals (device_id, cause, count, detail, sample)
    SELECT coalesce(devices.id, ''), cause, count(*),
      (array_agg(detail ORDER BY position DESC))[1], (array_agg(sample ORDER BY position DESC))[1]
    FROM ${messages} LEFT JOIN devices ON devices.id = "deviceId"
    GROUP BY 1, 2 ORDER BY 1, 2
    ON CONFLICT (device_id, cause) DO UPDATE SET
      count = refusals.count + excluded.count,
      last_at = now(),
      detail = excluded.detail,
      sample = excluded.sample`.execute(db);
  await announce(db, ['devices']);
}
