import { MINUTE_MS } from '@sublet/schemas/durations';
import { type Expression, type RawBuilder, sql, type SqlBool } from 'kysely';
import type { Database } from '../platform/database.ts';
import { isAnyOf } from '../platform/queries.ts';
import type { DeviceFacts, Target } from './rules/eligibility.ts';

const MIN_LEAD_MS = MINUTE_MS;

/** The tables that `factColumns` reads, to follow `devices` in a FROM clause. */
export const factTables = sql`
  JOIN fleets ON fleets.id = devices.fleet_id
  LEFT JOIN device_states AS link ON link.device_id = devices.id
  LEFT JOIN device_inventories AS inventory ON inventory.device_id = devices.id`;

const announcedSleepMs = sql`CASE WHEN link.presence = 'sleeping'
  THEN (link.state #>> '{live,link,nextReportMs}')::float8 END`;

/** What a sleeper announces is the latest that it may report. This is the earliest. */
const earliestReportMs = sql`least(${announcedSleepMs}, (
  SELECT greatest(sleep_ms, report_interval_ms)
  FROM devices AS sleeper JOIN fleets AS own ON own.id = sleeper.fleet_id
  WHERE sleeper.id = link.device_id AND sleep_ms > 0))`;

const isChanging = sql`coalesce(inventory.on_trial OR inventory.update_stage = 'installing', false)`;

/**
 * It is online, or about to wake. A sleeper is offered the update only then, so that it holds no
 * slot through its sleep. The lead grows with the sleep, as sleep timers drift.
 */
export function isReachable(deviceColumn: string, now: Date): RawBuilder<SqlBool> {
  const isAwake = sql`link.overdue_at >= ${now} AND (
    link.presence = 'online' OR link.presence = 'sleeping'
      AND extract(epoch FROM ${now}::timestamptz - link.last_seen_at) * 1000
        >= least(${earliestReportMs} - ${MIN_LEAD_MS}, ${earliestReportMs} * 0.9))`;
  const device = sql.ref(deviceColumn);
  return sql`coalesce(
    (SELECT ${isAwake} FROM device_states AS link WHERE link.device_id = ${device})
    AND (
      SELECT NOT ${isChanging} FROM device_inventories AS inventory
      WHERE inventory.device_id = ${device}),
    false)`;
}

/** The columns of `DeviceFacts`. */
export function factColumns(now: Date): RawBuilder<unknown> {
  return sql`
    devices.id, devices.fleet_id AS fleet,
    CASE WHEN link.overdue_at < ${now} THEN 'offline' ELSE coalesce(link.presence, 'never') END
      AS presence,
    greatest(fleets.sleep_ms, ${announcedSleepMs}) AS "sleepMs",
    devices.archived_at IS NOT NULL AS "isArchived",
    coalesce((
      SELECT bool_and(revoked_at IS NOT NULL) FROM device_certificates WHERE device_id = devices.id
    ), false) AS "isRevoked",
    coalesce((
      SELECT resting_until > ${now} FROM update_failures WHERE device_id = devices.id
    ), false) AS "isResting",
    inventory.device_id IS NOT NULL OR link.state #>> '{live,latest,seq}' IS NOT NULL
      AS "hasReported",
    inventory.chip, inventory.image_digest AS digest,
    (SELECT security_version::float8 FROM releases WHERE digest = inventory.image_digest)
      AS "securityVersion",
    coalesce(inventory.takes_updates, false) AS "takesUpdates",
    ${isChanging} AS "isChanging",
    (
      SELECT rollouts.id FROM rollout_devices AS held JOIN rollouts ON rollouts.id = held.rollout_id
      WHERE held.device_id = devices.id AND held.is_followed AND held.state <> 'skipped'
        AND coalesce(completed_at, aborted_at) IS NULL
    ) AS "liveRollout"`;
}

/** In id order. */
export async function readFacts(db: Database, ids: string[], now: Date): Promise<DeviceFacts[]> {
  const { rows } = await sql<DeviceFacts>`
    SELECT ${factColumns(now)} FROM devices ${factTables}
    WHERE ${isAnyOf('devices.id', ids)} ORDER BY devices.id`.execute(db);
  return rows;
}

export async function readTargets(db: Database, which: Expression<SqlBool>): Promise<Target[]> {
  const { rows } = await sql<Target>`
    SELECT id, version, chip, digest, security_version::float8 AS "securityVersion",
      size_bytes AS "sizeBytes", withdrawn_at IS NOT NULL AS "isWithdrawn"
    FROM releases WHERE ${which}`.execute(db);
  return rows;
}

/** Gives the function that finds each of these releases. */
export async function targetsById(db: Database, ids: string[]): Promise<(id: string) => Target> {
  const targets = await readTargets(db, isAnyOf('id', [...new Set(ids)]));
  return (id) => {
    const target = targets.find((candidate) => candidate.id === id);
    if (!target) throw new Error(`Release "${id}" is missing`);
    return target;
  };
}
