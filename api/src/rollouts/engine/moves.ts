// Devices that were enrolled, moved, archived or restored.

import { devicesInWords } from '@sublet/schemas/words';
import { sql } from 'kysely';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { readFacts, targetsById } from '../facts.ts';
import { record, update } from '../history.ts';
import { addMembers, releaseParts } from '../members.ts';
import type { Work } from '../offers.ts';
import { findRollout } from '../read.ts';
import { whySkip } from '../rules/eligibility.ts';

const MOVES_PER_ROUND = 5000;

interface Arrivals {
  rollout: string;
  release: string;
  ids: string[];
}

/** A fleet's newcomers go to its rollout in progress, or else to the one that set its release. */
async function findArrivals({ db }: Work, ids: string[]): Promise<Arrivals[]> {
  const { rows } = await sql<Arrivals>`
    WITH serving AS (
      SELECT DISTINCT ON (fleet_id) * FROM (
        SELECT fleet_id, id AS rollout, release_id AS release, 1 AS rank FROM rollouts
        WHERE return_of IS NULL AND coalesce(completed_at, aborted_at) IS NULL
        UNION ALL
        SELECT fleet_id, rollout_id, release_id, 2 FROM fleet_releases
      ) AS candidates ORDER BY fleet_id, rank
    )
    SELECT rollout, release, array_agg(devices.id) AS ids FROM devices JOIN serving USING (fleet_id)
    WHERE ${isAnyOf('devices.id', ids)} AND archived_at IS NULL AND NOT EXISTS (
      SELECT FROM rollout_devices WHERE rollout_id = rollout AND device_id = devices.id AND is_followed
    )
    GROUP BY rollout, release`.execute(db);
  return rows;
}

async function welcome(work: Work, { rollout: id, release: releaseId, ids }: Arrivals) {
  const { db, now } = work;
  const release = (await targetsById(db, [releaseId]))(releaseId);
  const devices = await readFacts(db, ids, now);
  const members = devices.map((device) => ({ device, release, skip: whySkip(device, release) }));
  const joining = members.filter(({ skip }) => !skip).length;

  const rollout = await findRollout(db, id);
  const wave = Math.max(rollout.last_wave, 1);
  await addMembers(work, { rollout: id, wave, joinedLater: true }, members);
  if (joining === 0) return;
  await update(work, id, { last_wave: wave, ...(rollout.completed_at && { wave }) });
  await record(work, id, 'devices_joined', `${devicesInWords(joining)} joined the fleet.`);
}

/** Says whether more may be waiting. */
export async function followMoves(work: Work): Promise<boolean> {
  const { rows } = await sql<{ device_id: string }>`
    DELETE FROM device_moves
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM device_moves LIMIT ${MOVES_PER_ROUND}))
    RETURNING device_id`.execute(work.db);
  const ids = rows.map(({ device_id }) => device_id);

  const whose = (condition: string) => sql<boolean>`${isAnyOf('device_id', ids)}
    AND (SELECT ${sql.raw(condition)} FROM devices WHERE devices.id = device_id)`;
  await releaseParts(work, whose('archived_at IS NOT NULL'), 'archived');
  await releaseParts(work, whose('devices.fleet_id <> rollout_devices.fleet_id'), 'left_fleet');

  const arrivals = await findArrivals(work, ids);
  for (const group of arrivals) await welcome(work, group);
  if (arrivals.length + work.reoffer.size > 0) await announce(work.db, ['rollouts']);
  return rows.length === MOVES_PER_ROUND;
}
