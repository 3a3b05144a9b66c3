import { type Database, inSnapshot } from '@sublet/api/platform/database';
import { sql } from 'kysely';

export interface Usage {
  device: string;
  task: string;
  tier: string;
  ticks: number;
}

function totalsBy<Row extends { ticks: number }>(rows: Row[], keyOf: (row: Row) => string) {
  const totals = new Map<string, number>();
  for (const row of rows) totals.set(keyOf(row), (totals.get(keyOf(row)) ?? 0) + row.ticks);
  return totals;
}

/** Key by key, so that a loss in one place cannot hide a surplus in another. */
function differences(truth: Map<string, number>, stored: Map<string, number>) {
  let [lost, doubled] = [0, 0];
  for (const key of new Set([...truth.keys(), ...stored.keys()])) {
    const excess = (stored.get(key) ?? 0) - (truth.get(key) ?? 0);
    lost += Math.max(-excess, 0);
    doubled += Math.max(excess, 0);
  }
  return { lost, doubled };
}

async function readStored(db: Database) {
  const byDevice = await sql<Usage>`
    SELECT device_id AS device, task_id AS task, tier_id AS tier, sum(ticks[24])::float8 AS ticks
    FROM usage_by_device GROUP BY 1, 2, 3`.execute(db);
  const byFleet = await sql<Omit<Usage, 'device'>>`
    SELECT task_id AS task, tier_id AS tier, sum(ticks[24])::float8 AS ticks
    FROM usage_by_fleet GROUP BY 1, 2`.execute(db);
  const counts = await sql<{ holds: number; epochs: number }>`
    SELECT (SELECT count(*) FROM holds)::int AS holds, (SELECT count(*) FROM epochs)::int AS epochs
  `.execute(db);
  const [counted] = counts.rows;
  if (!counted) throw new Error('The database gave no counts');
  return { byDevice: byDevice.rows, byFleet: byFleet.rows, ...counted };
}

/** Compares both rollups with what truly ran. `lostTicks` and `doubledTicks` are of the worse. */
export async function compareWithTruth(db: Database, truth: Usage[]) {
  const { byDevice, byFleet, holds, epochs } = await inSnapshot(db, readStored);
  const taskKey = ({ task, tier }: Omit<Usage, 'device'>) => `${task}/${tier}`;
  const deviceKey = (usage: Usage) => `${usage.device}/${taskKey(usage)}`;

  const trueTotals = totalsBy(truth, deviceKey);
  const ofDevices = differences(trueTotals, totalsBy(byDevice, deviceKey));
  const ofFleet = differences(totalsBy(truth, taskKey), totalsBy(byFleet, taskKey));
  return {
    epochs,
    totalsCompared: trueTotals.size,
    trueTicks: truth.reduce((sum, { ticks }) => sum + ticks, 0),
    lostTicks: Math.max(ofDevices.lost, ofFleet.lost),
    doubledTicks: Math.max(ofDevices.doubled, ofFleet.doubled),
    holds,
  };
}
