import type { Activity, ActivityQuery } from '@sublet/schemas/http/usage';
import { sql } from 'kysely';
import { type Database, inSnapshot } from '../../platform/database.ts';
import { presentRange, resolveRange } from './buckets.ts';
import { matching, Points, slicesOf, sumOf } from './rollup-query.ts';

export function readActivity(db: Database, query: ActivityQuery, now: Date): Promise<Activity> {
  const range = resolveRange(query);
  const level = query.device === undefined ? 'fleet' : 'device';
  const conditions = matching({ 'rollup.fleet_id': query.fleet, 'rollup.device_id': query.device });

  async function pointsOf(snapshot: Database, rollup: string, amount: string): Promise<Points> {
    const { rows } = await sql<{ bucket: number; amount: string }>`
      SELECT slice.bucket, ${sumOf(amount)} AS amount
      FROM ${slicesOf(`${rollup}_by_${level}`, range, now)}
      WHERE ${conditions} GROUP BY 1`.execute(snapshot);
    const points = new Points(range);
    for (const row of rows) points.add(row.bucket, row.amount);
    return points;
  }

  return inSnapshot(db, async (snapshot) => {
    const leased = await pointsOf(snapshot, 'usage', 'ticks');
    const elapsed = await pointsOf(snapshot, 'activity', 'elapsed_ms');
    const sleep = await pointsOf(snapshot, 'activity', 'sleep_ms');
    const wakeCycles = await pointsOf(snapshot, 'activity', 'wake_cycles');

    const idle = new Points(range);
    for (const bucket of range.buckets.keys()) {
      const spareMs = elapsed.at(bucket) - sleep.at(bucket) - leased.at(bucket);
      if (spareMs > 0n) idle.add(bucket, spareMs);
    }

    return {
      ...presentRange(range),
      leasedMs: leased.present(),
      idleMs: idle.present(),
      sleepMs: sleep.present(),
      wakeCycles: wakeCycles.present(),
    };
  });
}
