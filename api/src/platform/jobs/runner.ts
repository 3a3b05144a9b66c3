import {
  Logger as QueueLogger,
  parseCronItems,
  run,
  runMigrations,
  type TaskList,
} from 'graphile-worker';
import { sql } from 'kysely';
import type pg from 'pg';
import { linkTo } from '../database-link.ts';
import type { Database } from '../database.ts';
import { pause, repeat, untilAborted } from '../repeat.ts';
import type { Running, Services } from '../services.ts';
import type { Task } from './queue.ts';

const CONCURRENT_JOBS = 2;
const RESTART_MS = 2000;
const LEASE_SECONDS = 180;
const LEASE_CHECK_MS = 30_000;
/** The part of a shutdown's time that running jobs get. */
const JOBS_SHARE = 0.5;

const LOG_LEVELS = { error: 'warn', warning: 'warn', info: 'debug', debug: 'debug' } as const;

interface Connection {
  pgPool: pg.Pool;
  logger: QueueLogger;
}

async function withConnection(
  { config, log }: Pick<Services, 'config' | 'log'>,
  work: (connection: Connection) => Promise<void>,
): Promise<void> {
  // One more for listening, and one for the schedule.
  const pgPool = linkTo(config.databaseUrl).openPool('jobs', CONCURRENT_JOBS + 2);
  const logger = new QueueLogger(() => (level, message) => log[LOG_LEVELS[level]](message));
  try {
    await work({ pgPool, logger });
  } finally {
    await pgPool.end();
  }
}

/** Every role does this, since every role may enqueue. */
export async function migrateJobQueue(services: Pick<Services, 'config' | 'log' | 'db'>) {
  await services.db.transaction().execute(async (db) => {
    // Processes that start together would otherwise race to create the queue's schema.
    await sql`SELECT pg_advisory_xact_lock(hashtext('job queue migration'))`.execute(db);
    await withConnection(services, runMigrations);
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

function handlersOf(tasks: Task[], busyWorkers: Set<string | null>): TaskList {
  const handlers: TaskList = {};
  for (const task of tasks) {
    // The result is dropped, since the queue gives a returned array a meaning of its own.
    handlers[task.name] = async (payload, { job }) => {
      busyWorkers.add(job.locked_by);
      try {
        await task.run(payload);
      } finally {
        busyWorkers.delete(job.locked_by);
      }
    };
  }
  return handlers;
}

export function startJobRunner(services: Services, tasks: Task[]): Running {
  const { config, db, log } = services;
  const busyWorkers = new Set<string | null>();

  async function runUntil(stopping: AbortSignal, connection: Connection): Promise<void> {
    const runner = await run({
      ...connection,
      concurrency: CONCURRENT_JOBS,
      noHandleSignals: true,
      // Unbatched, nothing awaits the record of a job's end, and its failure would end the process.
      preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } },
      parsedCronItems: scheduleOf(tasks),
      taskList: handlersOf(tasks, busyWorkers),
    });
    // The runner gives up by itself after a long outage of the database.
    const gaveUp = new AbortController();
    const ended = runner.promise.finally(() => gaveUp.abort());
    const stopped = untilAborted(stopping, gaveUp.signal).then(async () => {
      if (!gaveUp.signal.aborted) await runner.stop();
    });
    await Promise.all([ended, stopped]);
  }

  /** Lets another process take them at once, and not when their lease ends. */
  async function releaseRunningJobs(): Promise<void> {
    if (busyWorkers.size === 0) return;
    try {
      await sql`SELECT graphile_worker.force_unlock_workers(${[...busyWorkers]})`.execute(db);
      log.warn('Released jobs that had not finished');
    } catch (error) {
      log.warn({ err: error }, 'Unfinished jobs stay locked until their lease ends');
    }
  }

  const parts = [
    repeat({ name: 'The job queue', restMs: RESTART_MS, log }, (stopping) =>
      withConnection(services, (connection) => runUntil(stopping, connection)),
    ),
    repeat({ name: 'Releasing jobs', restMs: LEASE_CHECK_MS, log }, () => releaseAbandonedJobs(db)),
  ];
  return {
    async stop() {
      const finished = new AbortController();
      void Promise.all(parts.map((part) => part.stop())).then(() => finished.abort());
      await pause(config.shutdownMs * JOBS_SHARE, finished.signal);
      await releaseRunningJobs();
    },
  };
}
