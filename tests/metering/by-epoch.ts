import type { Database } from '@sublet/api/platform/database';
import { sql } from 'kysely';
import { expect } from 'vitest';

/** For each month, task, tier and device, wherever its ticks are kept. */
export async function expectEpochsToSumToDevices(db: Database): Promise<void> {
  const { rows } = await sql<{ byEpoch: string | null; byDevice: string | null }>`
    SELECT month::text, task_id, tier_id, device_id,
      sum(by_epoch) AS "byEpoch", sum(by_device) AS "byDevice"
    FROM (
      SELECT month, task_id, tier_id, device_id, ticks AS by_epoch, 0 AS by_device
      FROM usage_by_epoch
      UNION ALL
      SELECT date_trunc('month', day::timestamp)::date, task_id, tier_id, device_id, 0, ticks[24]
      FROM usage_by_device
      UNION ALL
      SELECT month, task_id, tier_id, device_id, 0, unnest(ticks) FROM usage_archived
    ) AS counted
    GROUP BY 1, 2, 3, 4`.execute(db);
  expect(rows).not.toEqual([]);
  expect(rows.filter(({ byEpoch, byDevice }) => byEpoch !== byDevice)).toEqual([]);
}
