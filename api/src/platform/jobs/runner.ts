import {
  Logger as QueueLogger,
  parseCronItems,
  run,
  runMigrations,
  type TaskList,
} from 'graphile-worker';
import { sql } from 'kysely';
import type { Database } from '../database.ts';
import { repeat, untilAborted } from '../repeat.ts';
import type { Running, Services } from '../services.ts';
import type { Task } from './queue.ts';

const CONCURRENT_JOBS = 2;
const RESTART_MS = 2000;
const LEASE_SECONDS = 180;
const LEASE_CHECK_MS = 30_000;

const LOG_LEVELS = { error: 'warn', warning: 'warn', info: 'debug', debug: 'debug' } as const;

function connectionOf({ config, log }: Pick<Services, 'config' | 'log'>) {
  return {
    connectionString: config.databaseUrl,
    // One more for listening, and one for the schedule.
    maxPoolSize: CONCURRENT_JOBS + 2,
    logger: new QueueLogger(() => (level, message) => log[LOG_LEVELS[level]](message)),
  };
}

/** Every role does this, since every role may enqueue. */
export async function migrateJobQueue(services: Pick<Services, 'config' | 'log' | 'db'>) {
  await services.db.transaction().execute(async (db) => {
    // Processes that start together would otherwise race to create the queue's schema.
    await sql`SELECT pg_advisory_xact_lock(hashtext('job queue migration'))`.execute(db);
    await runMigrations(connectionOf(services));
  });
}

/**
 * Frees the jobs of a killed process, which the queue itself would keep locked for four hours.
 * A job that is merely slow is run again too, which every task has to bear.
 */
async function releaseAbandonedJobs(db: Database): Promise<void> {
  await sql`
    SELECT graphile_worker.force_unlock_workers(array_agg(DISTINCT locked_by))
    FROM graphile_worker.jobs
    WHERE locked_at < now() - make_interval(secs => ${LEASE_SECONDS})
  `.execute(db);
}

function scheduleOf(tasks: Task[]) {
  return parseCronItems(
    tasks.flatMap(({ name, cron }) => {
      // The key keeps runs from piling up behind one that failed.
      const options = { maxAttempts: 1, jobKey: name };
      return cron === undefined ? [] : { task: name, match: cron, options };
    }),
  );
}

function handlersOf(tasks: Task[]): TaskList {
  const handlers: TaskList = {};
  for (const task of tasks) {
    // The result is dropped, since the queue gives a returned array a meaning of its own.
    handlers[task.name] = async (payload) => {
      await task.run(payload);
    };
  }
  return handlers;
}

export function startJobRunner(services: Services, tasks: Task[]): Running {
  const { db, log } = services;

  async function runUntil(stopping: AbortSignal): Promise<void> {
    const runner = await run({
      ...connectionOf(services),
      concurrency: CONCURRENT_JOBS,
      noHandleSignals: true,
      parsedCronItems: scheduleOf(tasks),
      taskList: handlersOf(tasks),
    });
    // The runner gives up by itself after a long outage of the database.
    const gaveUp = new AbortController();
    const ended = runner.promise.finally(() => gaveUp.abort());
    const stopped = untilAborted(stopping, gaveUp.signal).then(async () => {
      if (!gaveUp.signal.aborted) await runner.stop();
    });
    await Promise.all([ended, stopped]);
  }

  const parts = [
    repeat({ name: 'The job queue', restMs: RESTART_MS, log }, runUntil),
    repeat({ name: 'Releasing jobs', restMs: LEASE_CHECK_MS, log }, () => releaseAbandonedJobs(db)),
  ];
  return {
    async stop() {
      await Promise.all(parts.map((part) => part.stop()));
    },
  };
}
