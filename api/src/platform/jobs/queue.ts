import { sql } from 'kysely';
import type { z } from 'zod';
import type { Database } from '../database.ts';

/** A kind of job. Its name and payloads are stored, so they outlive the code that queued them. */
export interface Job<Payload> {
  name: string;
  payload: z.ZodType<Payload>;
}

/** What the runner does with jobs of one name. It may be run twice, and twice at once. */
export interface Task {
  name: string;
  run: (payload: unknown) => Promise<unknown>;
  /** Five crontab fields, in UTC. */
  cron?: string;
}

/** Inside a transaction, the job exists only if the transaction commits. */
export async function enqueue<Payload>(
  db: Database,
  job: Job<Payload>,
  payload: NoInfer<Payload>,
): Promise<void> {
  const json = JSON.stringify(payload);
  await sql`SELECT FROM graphile_worker.add_job(${job.name}, ${json}::json)`.execute(db);
}

/** When `work` throws, the job is tried again after 3 s, 7 s, 20 s and so on, up to 6 hours. */
export function taskFor<Payload>(
  job: Job<Payload>,
  work: (payload: Payload) => Promise<unknown>,
): Task {
  return { name: job.name, run: (payload) => work(job.payload.parse(payload)) };
}

/** Work for one of the processes at each time that `cron` names. It is retried at the next. */
export function scheduledTask(
  name: string,
  cron: string,
  work: (now: Date) => Promise<unknown>,
): Task {
  return { name, cron, run: () => work(new Date()) };
}
