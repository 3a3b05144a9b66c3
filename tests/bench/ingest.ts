import { SESSION_LOCK } from '@sublet/api/metering/ingest/ingest';
import { foldJournals } from '@sublet/api/metering/store/rollups';
import type { Database } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { sql } from 'kysely';
import { connected, openService, publishReports } from '../support/publisher.ts';
import {
  backlog,
  DEVICES,
  REPORTS,
  setUpFleet,
  ticksIn,
  trueTicks,
  untilDesiredStatePublished,
} from './fleet.ts';
import { onOwnStack, peakMemoryMb, progress, rounded, secondsTaken, until } from './measure.ts';

const SINGLE_INSERTS = 5000;

/** A second session, for which the broker queues the same backlog as for ingest. */
function openDrainSession(mqttUrl: string) {
  const properties = { sessionExpiryInterval: 3600, receiveMaximum: 60_000 };
  return openService(mqttUrl, 'drain', { clean: false, properties });
}

async function drainDoingNothing(mqttUrl: string): Promise<void> {
  const client = openDrainSession(mqttUrl);
  let received = 0;
  await new Promise<void>((resolve) => {
    client.on('message', () => {
      if (++received === REPORTS) resolve();
    });
  });
  await client.endAsync();
}

/** The obvious way to store reports: one committed insert for each, with no counting at all. */
async function insertOneByOne(db: Database, startMs: number): Promise<number> {
  await sql`
    CREATE TABLE raw_reports (
      time timestamptz NOT NULL, device text, epoch text, seq bigint, task text, tier text,
      ticks bigint, UNIQUE (device, epoch, seq, task, tier, time)
    );
    SELECT create_hypertable('raw_reports', 'time')`.execute(db);

  return secondsTaken(async () => {
    let inserted = 0;
    for (const { device, report } of backlog(startMs)) {
      const { epoch, seq, time } = report;
      const rows = report.tasks.map(
        ({ task, tier, ticks }) =>
          sql`(${sql.join([new Date(time), device, epoch, seq, task, tier, ticks])})`,
      );
      await sql`INSERT INTO raw_reports VALUES ${sql.join(rows)} ON CONFLICT DO NOTHING`.execute(
        db,
      );
      if (++inserted === SINGLE_INSERTS) return;
    }
  });
}

/** From the moment ingest claims its session until every tick can be queried. */
async function ingestBacklog(stack: Stack, db: Database): Promise<number> {
  const starting = stack.api.start();
  await until(async () => {
    const { rows } = await sql`
      SELECT FROM pg_locks
      WHERE locktype = 'advisory' AND objid = hashtext(${SESSION_LOCK})::oid`.execute(db);
    return rows.length > 0;
  }, 10);

  const expected = trueTicks();
  const seconds = await secondsTaken(() =>
    until(async () => (await ticksIn(db, 'usage_by_fleet')) === expected, 50),
  );
  await starting;
  return seconds;
}

async function measure(stack: Stack, db: Database) {
  const mqttUrl = stack.env.MQTT_URL;
  const startMs = await setUpFleet(stack, db);

  progress(`Queueing ${REPORTS} reports while the API is down`);
  await untilDesiredStatePublished(db);
  await stack.api.stop();
  const drain = await connected(openDrainSession(mqttUrl));
  await drain.subscribeAsync(deviceTopic('+', 'report'), { qos: 1 });
  await drain.endAsync();
  await publishReports(mqttUrl, backlog(startMs));

  progress('Draining them, inserting some one by one, then ingesting them');
  const drainPerSecond = REPORTS / (await secondsTaken(() => drainDoingNothing(mqttUrl)));
  const singleInsertPerSecond = SINGLE_INSERTS / (await insertOneByOne(db, startMs));
  const reportsPerSecond = REPORTS / (await ingestBacklog(stack, db));

  const lastFoldSeconds = await secondsTaken(() => foldJournals(db));
  if ((await ticksIn(db, 'usage_folded')) !== trueTicks()) {
    throw new Error('The ticks stored by device differ from those sent');
  }

  return {
    devices: DEVICES,
    reports: REPORTS,
    reportsPerSecond: rounded(reportsPerSecond),
    drainPerSecond: rounded(drainPerSecond),
    singleInsertPerSecond: rounded(singleInsertPerSecond),
    timesSingleInsert: rounded(reportsPerSecond / singleInsertPerSecond, 1),
    shareOfDrain: rounded(reportsPerSecond / drainPerSecond, 2),
    lastFoldSeconds: rounded(lastFoldSeconds, 1),
    apiPeakMemoryMb: await peakMemoryMb(stack.api.pid),
  };
}

export function benchIngest(): Promise<Record<string, number>> {
  return onOwnStack(measure);
}
