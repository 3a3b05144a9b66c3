import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '@sublet/api/platform/database';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { sql } from 'kysely';
import { connected, openService, publishReports } from '../../support/publisher.ts';
import { until } from '../measure.ts';
import { deviceId, tasksOn } from './shape.ts';

const REPORT_EVERY_MS = 60_000;
const PUBLISH_EVERY_MS = 20;

// A little of each kind of trouble, so that no list is fast because it is empty.
const isSilent = (n: number) => n % 100 === 7;
const isBehind = (n: number) => n % 100 === 8;
const hasCrashed = (n: number) => n % 499 === 9;
const runsUnknownTask = (n: number) => n % 499 === 10;

/** Each run is an epoch of its own, so that it can follow any other in the same folder. */
function reportOf(n: number, startMs: number, desiredVersion: number) {
  const time = Date.now();
  const elapsedMs = time - startMs;
  const placed = tasksOn(n);
  const running = runsUnknownTask(n) ? [...placed, { id: 'unknown', tier: 'spot' }] : placed;
  const ticks = Math.floor(elapsedMs / (20 + (n % 30)));
  const task = placed[0]?.id;
  return {
    epoch: `${startMs}-${n}`,
    seq: elapsedMs,
    elapsedMs,
    time,
    tasks: running.map(({ id, tier }) => ({ task: id, tier, ticks })),
    desiredVersion: isBehind(n) ? 0 : desiredVersion,
    nextReportMs: isSilent(n) ? 1 : REPORT_EVERY_MS,
    ...(hasCrashed(n) && {
      banned: [{ task, cause: 'crash' }],
      events: [{ id: 1, kind: 'crash', task, elapsedMs: 0 }],
    }),
  };
}

async function countHeardSince(db: Database, sinceMs: number): Promise<number> {
  const { rows } = await sql<{ count: number }>`
    SELECT count(*)::int FROM device_states WHERE last_seen_at >= ${new Date(sinceMs)}`.execute(db);
  return rows[0]?.count ?? 0;
}

/** Has every device report once, and from then on once a minute, evenly spread. */
export async function startTraffic(mqttUrl: string, db: Database) {
  const startMs = Date.now();
  const devices = await db.selectFrom('devices').select('desired_version').orderBy('id').execute();
  const report = (n: number) => reportOf(n, startMs, devices[n]?.desired_version ?? 0);

  await publishReports(
    mqttUrl,
    devices.map((_, n) => ({ device: deviceId(n), report: report(n) })),
  );
  await until(async () => (await countHeardSince(db, startMs)) === devices.length, 1000);

  const client = await connected(openService(mqttUrl, 'devices'));
  const stopping = new AbortController();
  const steadyFromMs = Date.now();
  let sent = 0;
  let last = { device: '', seq: 0 };

  async function keepPace(): Promise<void> {
    let turn = 0;
    while (!stopping.signal.aborted) {
      const due = ((Date.now() - steadyFromMs) * devices.length) / REPORT_EVERY_MS;
      for (; turn < due; turn++) {
        const n = turn % devices.length;
        if (isSilent(n)) continue;
        const next = report(n);
        client.publish(deviceTopic(deviceId(n), 'report'), JSON.stringify(next), { qos: 1 });
        last = { device: deviceId(n), seq: next.seq };
        sent++;
      }
      await sleep(PUBLISH_EVERY_MS);
    }
  }
  const publishing = keepPace();

  /** Gives the rate that was kept, and how long after the end the last report was stored. */
  return async function stop(isStored: (report: typeof last) => Promise<boolean>) {
    stopping.abort();
    await publishing;
    const endedMs = Date.now();
    try {
      await until(() => isStored(last), 50);
    } finally {
      await client.endAsync(true);
    }
    return {
      reportsPerSecond: (sent * 1000) / (endedMs - steadyFromMs),
      lagSeconds: (Date.now() - endedMs) / 1000,
    };
  };
}
