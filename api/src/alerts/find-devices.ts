import { DAY_MS, HOUR_MS, MINUTE_MS } from '@sublet/schemas/durations';
import { devicesInWords, NAMED_DEVICES } from '@sublet/schemas/words';
import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { isLeftOut } from '../programs/left-out.ts';
import type { Finding } from './tables.ts';

const RECONNECT_GRACE_MS = MINUTE_MS;
const CRASH_WINDOW_MS = 15 * MINUTE_MS;
const CRASHES_IN_A_LOOP = 3;
const CERTIFICATE_WARNING_DAYS = 30;
const REFUSALS_MATTER_FOR_MS = HOUR_MS;

type Group = Pick<Finding, 'subject' | 'count' | 'devices'>;

/** `affected` gives distinct rows of a subject and a device id. Archived devices are left out. */
async function gather(db: Database, affected: RawBuilder<unknown>): Promise<Group[]> {
  const { rows } = await sql<Group>`
    SELECT subject, count(*)::int AS count,
      (array_agg(device_id ORDER BY device_id))[1:${sql.lit(NAMED_DEVICES)}] AS devices
    FROM (${affected}) AS affected (subject, device_id)
    JOIN devices ON devices.id = device_id AND archived_at IS NULL
    GROUP BY subject`.execute(db);
  return rows;
}

function devicesIn({ count }: Group): string {
  return devicesInWords(count);
}

function before(instant: Date, durationMs: number): Date {
  return new Date(instant.getTime() - durationMs);
}

/** `heardUpTo` is how far ingest is known to have listened: later silence may be its own. */
export async function findOverdue(db: Database, heardUpTo: Date): Promise<Finding[]> {
  const overdue = sql`
    SELECT '', device_id FROM device_states
    WHERE overdue_at < ${heardUpTo}
      OR presence = 'offline' AND last_seen_at < ${before(heardUpTo, RECONNECT_GRACE_MS)}`;
  return (await gather(db, overdue)).map((group) => ({
    ...group,
    kind: 'device_overdue',
    title: `${devicesIn(group)} overdue`,
    detail: 'Disconnected, or silent past the time announced.',
    link: '/devices?presence=offline',
  }));
}

export async function findCrashLoops(db: Database, now: Date): Promise<Finding[]> {
  // A device tells of a crash by an event, by a ban, or by both, so the larger count is taken.
  const looping = sql`
    SELECT task_id, device_id FROM (
      SELECT task_id, device_id FROM reported_bans WHERE cause = 'crash'
      UNION
      SELECT task_id, device_id FROM device_events
      WHERE at >= ${before(now, CRASH_WINDOW_MS)} AND kind IN ('crash', 'task_banned')
        AND (kind = 'crash' OR message = 'crash') AND trap IS DISTINCT FROM 'call_flood'
      GROUP BY task_id, device_id
      HAVING greatest(count(*) FILTER (WHERE kind = 'crash'), count(*) FILTER (WHERE kind <> 'crash'))
        >= ${CRASHES_IN_A_LOOP}
    ) AS crashing JOIN placements USING (task_id, device_id) WHERE until IS NULL`;
  return (await gather(db, looping)).map((group) => ({
    ...group,
    kind: 'crash_loop',
    title: `${group.subject} is crashing on ${devicesIn(group)}`,
    detail: 'It crashes repeatedly, or the device has banned it for crashing.',
    link: `/tasks/${group.subject}`,
  }));
}

export async function findCallFloods(db: Database, now: Date): Promise<Finding[]> {
  // The event counts too, as a short ban can end before a sleeping device reports it.
  const flooding = sql`
    SELECT task_id, device_id FROM (
      SELECT task_id, device_id FROM reported_bans WHERE cause = 'call_flood'
      UNION
      SELECT task_id, device_id FROM device_events
      WHERE at >= ${before(now, CRASH_WINDOW_MS)} AND kind = 'crash' AND trap = 'call_flood'
    ) AS flooding JOIN placements USING (task_id, device_id) WHERE until IS NULL`;
  return (await gather(db, flooding)).map((group) => ({
    ...group,
    kind: 'call_flood',
    title: `${group.subject} flooded a trusted service on ${devicesIn(group)}`,
    detail: 'It asked for MACs or signatures faster than is allowed, so the device banned it.',
    link: `/tasks/${group.subject}`,
  }));
}

export async function findHeldUsage(db: Database): Promise<Finding[]> {
  return (await gather(db, sql`SELECT DISTINCT '', device_id FROM holds`)).map((group) => ({
    ...group,
    kind: 'held_usage',
    title: `Usage held on ${devicesIn(group)}`,
    detail: 'It is not billed until it is reviewed.',
    link: '/holds',
  }));
}

export async function findBadClocks(db: Database): Promise<Finding[]> {
  const flagged = sql`SELECT '', device_id FROM device_states WHERE clock_flagged`;
  return (await gather(db, flagged)).map((group) => ({
    ...group,
    kind: 'bad_clock',
    title: `Wrong clock on ${devicesIn(group)}`,
    detail: 'Usage is kept, and dated on arrival.',
    link: '/devices?flag=clockFlagged',
  }));
}

export async function findExpiringCertificates(db: Database, now: Date): Promise<Finding[]> {
  const soon = new Date(now.getTime() + CERTIFICATE_WARNING_DAYS * DAY_MS);
  const expiring = sql`
    SELECT DISTINCT '', device_id FROM device_certificates AS ending
    WHERE revoked_at IS NULL AND expires_at < ${soon} AND NOT EXISTS (
      SELECT FROM device_certificates
      WHERE device_id = ending.device_id AND revoked_at IS NULL AND expires_at >= ${soon}
        AND renewal IS DISTINCT FROM 'offered')`;
  return (await gather(db, expiring)).map((group) => ({
    ...group,
    kind: 'certificate_expiring',
    title: `Certificate expiring on ${devicesIn(group)}`,
    detail: `No certificate in use is valid beyond ${CERTIFICATE_WARNING_DAYS} days from now. Renew it, or issue a new one.`,
    link: null,
  }));
}

export async function findRefusedDevices(db: Database, now: Date): Promise<Finding[]> {
  const refused = sql`
    SELECT DISTINCT '', device_id FROM refusals
    WHERE cause IN ('too_many_epochs', 'too_many_entries', 'too_many_holds')
      AND last_at >= ${before(now, REFUSALS_MATTER_FOR_MS)}`;
  return (await gather(db, refused)).map((group) => ({
    ...group,
    kind: 'device_refused',
    title: `Reports refused from ${devicesIn(group)}`,
    detail: 'Past the limit on epochs, entries or holds, usage is not counted.',
    link: '/devices?flag=refused',
  }));
}

export async function findFullDevices(db: Database): Promise<Finding[]> {
  const full = sql`SELECT DISTINCT '', device_id FROM placements WHERE until IS NULL AND ${isLeftOut}`;

  return (await gather(db, full)).map((group) => ({
    ...group,
    kind: 'device_full',
    title: `No room for every task on ${devicesIn(group)}`,
    detail:
      'The newest placements do not run: the image has too few task slots, or desired state is full. ' +
      "End some, and lower the fleet's task slots so that more are refused.",
    link: `/devices/${group.devices[0] ?? ''}`,
  }));
}

export async function findFloodingDevices(db: Database): Promise<Finding[]> {
  const suspended = sql`SELECT '', device_id FROM device_suspensions WHERE released_at IS NULL`;
  return (await gather(db, suspended)).map((group) => ({
    ...group,
    kind: 'device_flooding',
    title: `${devicesIn(group)} suspended for flooding`,
    detail: 'The broker refuses a flooder for a while, so that it cannot hold up the others.',
    link: `/devices/${group.devices[0] ?? ''}`,
  }));
}

export async function findMismatchedDevices(db: Database): Promise<Finding[]> {
  const mismatched = sql`
    SELECT '', device_id FROM attestations WHERE verdict = 'mismatched' AND waived_at IS NULL`;
  return (await gather(db, mismatched)).map((group) => ({
    ...group,
    kind: 'attestation_failed',
    title: `${devicesIn(group)} failed attestation`,
    detail: 'An image, program or signature is not what it should be. Usage is held for review.',
    link: '/devices?attestation=mismatched',
  }));
}
