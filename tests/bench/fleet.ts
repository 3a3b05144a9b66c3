import type { Database } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { sql } from 'kysely';
import { clientOf, progress, until } from './measure.ts';

export const DEVICES = 10_000;
const TASKS = ['air', 'noise', 'parking', 'lighting'];
const ROUNDS = 60;
export const REPORTS = DEVICES * ROUNDS;
const REPORT_EVERY_MS = 60_000;

const deviceId = (n: number) => `device-${String(n).padStart(5, '0')}`;
const ticksPerRound = (device: number, task: number) => 1000 + ((device * 7 + task * 131) % 5000);

/** Each device reports once a minute, for the hour that has just passed. */
export function* backlog(startMs: number) {
  for (let seq = 1; seq <= ROUNDS; seq++) {
    for (let n = 0; n < DEVICES; n++) {
      const elapsedMs = seq * REPORT_EVERY_MS;
      const tasks = TASKS.map((task, t) => ({
        task,
        tier: 'standard',
        ticks: seq * ticksPerRound(n, t),
        slices: seq * 30,
        preemptions: seq,
      }));
      const report = {
        epoch: (2 ** 52 + n).toString(16),
        seq,
        elapsedMs,
        time: startMs + elapsedMs - (n % REPORT_EVERY_MS),
        wakeCycles: seq,
        sleepMs: seq * 20_000,
        tasks,
        desiredVersion: TASKS.length,
        nextReportMs: REPORT_EVERY_MS,
      };
      yield { n, device: deviceId(n), report };
    }
  }
}

/** How many ticks each report of the nth device adds. */
export function ticksInReport(n: number): number {
  return TASKS.reduce((sum, _task, t) => sum + ticksPerRound(n, t), 0);
}

export function trueTicks(): string {
  let ticks = 0;
  for (let n = 0; n < DEVICES; n++) ticks += ROUNDS * ticksInReport(n);
  return String(ticks);
}

/** Gives the time from which `backlog` should run. */
export async function setUpFleet(stack: Stack, db: Database): Promise<number> {
  progress(`Placing ${TASKS.length} tasks on ${DEVICES} devices`);
  const startMs = Date.now() - ROUNDS * REPORT_EVERY_MS;
  // Straight into the table: certificates have a benchmark of their own.
  const ids = Array.from({ length: DEVICES }, (_, n) => deviceId(n));
  await sql`INSERT INTO devices (id, fleet_id) SELECT unnest(${ids}::text[]), 'default'`.execute(
    db,
  );

  const api = clientOf(stack);
  const since = new Date(startMs - REPORT_EVERY_MS).toISOString();
  for (const task of TASKS) {
    await api.post('/tenants', { id: task, name: task, currency: 'EUR' });
    await api.post('/tasks', { id: task, tenant: task, tier: 'standard' });
    await api.post('/placements/bulk', { action: 'place', task, devices: { filter: {} }, since });
  }
  return startMs;
}

export async function ticksIn(db: Database, table: string): Promise<string | null> {
  const { rows } = await sql<{ ticks: string | null }>`
    SELECT sum(ticks[24]) AS ticks FROM ${sql.table(table)}`.execute(db);
  return rows[0]?.ticks ?? null;
}

export function untilDesiredStatePublished(db: Database): Promise<void> {
  const waiting = db.selectFrom('desired_outbox').select('device_id').limit(1);
  return until(async () => (await waiting.executeTakeFirst()) === undefined, 100);
}
