// What the database says of the work that the API's processes should be doing.
import type pg from 'pg';
import { oneRow } from './database.ts';
import { failed, ok, type Verdict, warning } from './finding.ts';

/** Each process writes its heartbeat every few seconds. */
const SILENT_SECONDS = 30;
const NOTABLE_LAG_SECONDS = 30;
const LATE_JOB_MINUTES = 10;
const EXPIRY_NOTICE_DAYS = 90;
const ALIVE = `seen_at > now() - interval '${SILENT_SECONDS} seconds'`;

export async function checkProcesses(client: pg.Client): Promise<Verdict> {
  const { rows } = await client.query<{ role: string; count: number }>(`
    SELECT role, (SELECT count(*)::int FROM processes WHERE role = ANY(roles) AND ${ALIVE})
    FROM unnest(ARRAY['http', 'ingest', 'jobs']) AS role`);
  const idle = rows.filter(({ count }) => count === 0).map(({ role }) => role);
  if (idle.length === 0) return ok(rows.map(({ role, count }) => `${count} ${role}`).join(', '));
  return warning(`No process runs ${idle.join(', ')}`, 'Start one, or read its log if it ended.');
}

export async function checkIngest(client: pg.Client): Promise<Verdict> {
  const { lag } = await oneRow<{ lag: number | null }>(
    client,
    `SELECT max(ingest_lag_seconds) AS lag FROM processes WHERE ${ALIVE}`,
  );
  if (lag === null) {
    return warning('Nothing takes reports from the broker', 'Start a process with that role.');
  }
  const detail = `Ingest is ${Math.round(lag)} s behind`;
  if (lag < NOTABLE_LAG_SECONDS) return ok(detail);
  return warning(
    detail,
    "If that does not fall, read ingest's log and see to the database's load.",
  );
}

export async function checkJobs(client: pg.Client): Promise<Verdict> {
  const jobs = await oneRow<{ givenUp: number; tasks: string | null; late: number }>(
    client,
    `SELECT count(*) FILTER (WHERE spent)::int AS "givenUp",
      string_agg(DISTINCT task_identifier, ', ') FILTER (WHERE spent) AS tasks,
      count(*) FILTER (
        WHERE NOT spent AND run_at < now() - interval '${LATE_JOB_MINUTES} minutes'
      )::int AS late
    FROM (
      SELECT *, attempts >= max_attempts AS spent FROM graphile_worker.jobs WHERE locked_at IS NULL
    ) AS waiting`,
  );
  // A job's own error stays in the log: it may quote an address with a password.
  if (jobs.givenUp > 0) {
    const detail = `${jobs.givenUp} failed for good: ${jobs.tasks ?? ''}`;
    return warning(detail, 'The log of the process with the jobs role gives the causes.');
  }
  if (jobs.late > 0) {
    const detail = `${jobs.late} have waited over ${LATE_JOB_MINUTES} minutes`;
    return warning(detail, 'Check that a process with the jobs role runs, and read its log.');
  }
  return ok('None has failed or is late');
}

export async function checkSignatures(client: pg.Client): Promise<Verdict> {
  const { failing, late } = await oneRow<{ failing: number; late: number }>(
    client,
    `SELECT count(retry_at)::int AS failing,
      count(*) FILTER (WHERE received_at < now() - interval '${LATE_JOB_MINUTES} minutes')::int AS late
    FROM signed_inbox`,
  );
  if (failing > 0) {
    const detail = `The receipts or attestations of ${failing} reports could not be checked`;
    return warning(detail, 'The log of the process with the jobs role gives the causes.');
  }
  if (late > 0) {
    const detail = `The receipts or attestations of ${late} reports have waited over ${LATE_JOB_MINUTES} minutes`;
    return warning(detail, 'Check that a process with the jobs role runs, and read its log.');
  }
  return ok('No receipt or attestation is late to be checked');
}

export async function checkDeviceCertificates(client: pg.Client): Promise<Verdict> {
  const { expired, ending } = await oneRow<{ expired: number; ending: number }>(
    client,
    `SELECT count(*) FILTER (WHERE last < now())::int AS expired, count(*)::int AS ending FROM (
      SELECT max(expires_at) AS last FROM device_certificates WHERE revoked_at IS NULL
      GROUP BY device_id HAVING max(expires_at) < now() + interval '${EXPIRY_NOTICE_DAYS} days'
    ) AS devices`,
  );
  if (ending === 0) return ok(`None expires within ${EXPIRY_NOTICE_DAYS} days`);
  return (expired > 0 ? failed : warning)(
    `${expired} have expired, and ${ending - expired} will within ${EXPIRY_NOTICE_DAYS} days`,
    'A device renews only while connected. Bring these online, rotate their keys or archive them.',
  );
}

export async function countDevices(client: pg.Client): Promise<number> {
  const query = 'SELECT count(*)::int FROM devices WHERE archived_at IS NULL';
  return (await oneRow<{ count: number }>(client, query)).count;
}
