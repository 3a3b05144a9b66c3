// Brings devices' parts up to date with what they have said. It reads only the devices that are
// under way or have news, so its cost does not grow with the rollout.

import { sql } from 'kysely';
import { idsOf } from '../../fleet/devices/locks.ts';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { given } from '../../platform/rows.ts';
import { factColumns, factTables, isReachable, targetsById } from '../facts.ts';
import type { Work } from '../offers.ts';
import { UNDER_WAY } from '../rules/counts.ts';
import type { Target } from '../rules/eligibility.ts';
import {
  FAILURES_BEFORE_REST,
  observe,
  type Outcome,
  type Part,
  REST_MS,
  type Sighting,
} from '../rules/progress.ts';
import { detailOf } from '../rules/wording.ts';
import type { RolloutRow } from '../tables.ts';
import { markCrashing, noteBoots } from './crashes.ts';
import { addToTimelines, type Entry } from './timeline.ts';

const NEWS_PER_ROUND = 5000;

type Seen = Part & Sighting & { releaseId: string; bootedAt: Date | null };
export type Change = Outcome & { id: string; release: Target };

async function devicesToLookAt({ db }: Work, rollout: string): Promise<string[]> {
  const { rows } = await sql<{ device_id: string }>`
    WITH taken AS (
      DELETE FROM rollout_news WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM rollout_news WHERE rollout_id = ${rollout} LIMIT ${NEWS_PER_ROUND}))
      RETURNING device_id
    )
    SELECT device_id FROM taken
    UNION
    SELECT device_id FROM rollout_devices
    WHERE rollout_id = ${rollout} AND ${isAnyOf('state', UNDER_WAY)}`.execute(db);
  return rows.map(({ device_id }) => device_id);
}

export async function readSightings({ db, now }: Work, rollout: string, ids: string[]) {
  // OFFSET keeps this a lookup for each device, whatever stale statistics say of a new rollout.
  const { rows } = await sql<Seen>`
    SELECT seen.* FROM unnest(${ids}::text[]) AS wanted (id), LATERAL (
      SELECT ${factColumns(now)}, ${isReachable('wanted.id', now)} AS "isReachable",
        coalesce(inventory.on_trial, false) AS "onTrial",
        coalesce(link.reported_version, 0)::float8 AS "confirmedVersion",
        update_attempt::float8 AS "saidAttempt", update_stage AS "saidStage",
        update_received_bytes::float8 AS "saidBytes", update_reason AS "saidReason",
        part.rollout_id AS rollout, part.release_id AS "releaseId", part.state, part.attempt,
        part.received_bytes AS "receivedBytes", part.offered_at AS "offeredAt",
        part.progress_at AS "progressAt", part.booted_at AS "bootedAt",
        (SELECT attempt FROM update_offers WHERE device_id = wanted.id) IS NOT NULL AS "hasOffer"
      FROM rollout_devices AS part JOIN devices ON devices.id = part.device_id ${factTables}
      WHERE part.device_id = wanted.id AND part.is_followed OFFSET 0
    ) AS seen WHERE rollout = ${rollout}`.execute(db);
  return rows;
}

export async function saveChanges(work: Work, changes: Change[]): Promise<void> {
  if (changes.length === 0) return;
  const rows = changes.map(({ id, state, reason, receivedBytes, notBefore }) => ({
    id,
    state,
    reason,
    receivedBytes,
    notBefore,
  }));
  const outcomes = given(rows, {
    id: 'text',
    state: 'text',
    reason: 'text',
    receivedBytes: 'integer',
    notBefore: 'timestamptz',
  });
  const ids = changes.map(({ id }) => id);
  await sql`
    UPDATE rollout_devices SET state = given.state, reason = given.reason, is_excused = false,
      received_bytes = coalesce("receivedBytes", received_bytes), not_before = "notBefore",
      unheard_offers = CASE WHEN ${isAnyOf('given.state', UNDER_WAY)} THEN 0
        ELSE unheard_offers + ("notBefore" IS NOT NULL)::int END,
      progress_at = CASE WHEN ${isAnyOf('given.state', UNDER_WAY)} THEN ${work.now}::timestamptz END,
      finished_at = CASE WHEN given.state IN ('updated', 'failed', 'skipped')
        THEN ${work.now}::timestamptz END
    FROM ${outcomes}
    WHERE ${isAnyOf('device_id', ids)} AND device_id = given.id AND is_followed`.execute(work.db);
  for (const id of ids) work.reoffer.add(id);
  await announce(work.db, ['rollouts']);
}

async function noteSuccesses(work: Work, updated: Change[]): Promise<void> {
  if (updated.length === 0) return;
  const ids = updated.map(({ id }) => id);
  await work.db.deleteFrom('update_failures').where(isAnyOf('device_id', ids)).execute();
  const entries = updated.map<Entry>(({ id, release }) => ({
    device: id,
    kind: 'update_succeeded',
    message: `It runs ${release.version}, and has confirmed it.`,
  }));
  await addToTimelines(work, entries);
}

async function noteFailures(work: Work, failed: Change[]): Promise<void> {
  if (failed.length === 0) return;
  const restEnd = new Date(work.now.getTime() + REST_MS);
  const { rows } = await sql<{ device_id: string; in_a_row: number }>`
    INSERT INTO update_failures AS known (device_id, in_a_row)
    SELECT unnest(${failed.map(({ id }) => id)}::text[]), 1
    ON CONFLICT (device_id) DO UPDATE SET in_a_row = known.in_a_row + 1,
      resting_until = CASE WHEN known.in_a_row + 1 >= ${FAILURES_BEFORE_REST}
        THEN ${restEnd}::timestamptz END
    RETURNING device_id, in_a_row`.execute(work.db);

  const failures = failed.map<Entry>(({ id, release, reason = '' }) => ({
    device: id,
    kind: 'update_failed',
    message: `The update to ${release.version} failed. ${detailOf('failed', reason)}`,
  }));
  const rests = rows
    .filter(({ in_a_row }) => in_a_row >= FAILURES_BEFORE_REST)
    .map<Entry>(({ device_id, in_a_row }) => ({
      device: device_id,
      kind: 'update_resting',
      message: `After ${in_a_row} failures in a row, it is offered no update for a day.`,
    }));
  await addToTimelines(work, [...failures, ...rests]);
}

export async function followDevices(work: Work, rollout: RolloutRow): Promise<void> {
  const ids = await devicesToLookAt(work, rollout.id);
  if (ids.length === 0) return;
  const sightings = await readSightings(work, rollout.id, ids);
  const releaseIds = sightings.map(({ releaseId }) => releaseId);
  const releaseOf = await targetsById(work.db, releaseIds);
  const { timeoutSeconds } = rollout.settings;

  const changes = sightings.flatMap((seen) => {
    const release = releaseOf(seen.releaseId);
    const outcome = observe(seen, seen, { release, timeoutSeconds, now: work.now });
    return outcome ? [{ ...outcome, id: seen.id, release }] : [];
  });
  const booted = sightings.filter(
    ({ digest, releaseId, bootedAt }) =>
      bootedAt === null && digest === releaseOf(releaseId).digest,
  );
  await noteBoots(work, idsOf(booted));

  const updated = changes.filter(({ state }) => state === 'updated');
  const failed = changes.filter(({ state }) => state === 'failed');
  await saveChanges(work, changes);
  await noteSuccesses(work, updated);
  await noteFailures(work, failed);

  const updatedEarlier = sightings.filter(({ state }) => state === 'updated');
  const watched = [...updatedEarlier, ...updated].map(({ id }) => id);
  await markCrashing(work, watched);
}
