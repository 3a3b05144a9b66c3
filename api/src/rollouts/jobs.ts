import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { Doorbell } from '../platform/doorbell.ts';
import { repeat } from '../platform/repeat.ts';
import type { Running, Services } from '../platform/services.ts';
import { advance } from './engine/advance.ts';
import { allowForDowntime, isIngestUp, unwatchedMs } from './engine/downtime.ts';
import { followMoves } from './engine/moves.ts';
import { changeRollouts, type Work } from './offers.ts';

const MIN_REST_MS = 25;
/** Time passing and devices waking ring no bell. */
const LOOK_EVERY_MS = 500;
const LOOK_AT_LEAST_EVERY_MS = 5000;
/** Searching many absent devices in vain takes at most a tenth of the time. */
const REST_PER_WORK = 10;

function inTransaction<Result>(pool: Database, change: (work: Work) => Promise<Result>) {
  return pool
    .transaction()
    .execute((db) => changeRollouts({ db, now: new Date(), actor: null }, change));
}

async function rolloutsWithWork(db: Database): Promise<string[]> {
  const { rows } = await sql<{ id: string }>`
    SELECT id FROM rollouts
    WHERE state = 'running'
      OR (SELECT true FROM rollout_news WHERE rollout_id = id LIMIT 1)
      OR EXISTS (
        SELECT FROM rollout_tallies AS tally WHERE rollout_id = id AND devices > 0
          AND (tally.state IN ('offered', 'downloading', 'installing')
            OR tally.state = 'queued' AND rollouts.state = 'completed'))
      OR release_id IN (SELECT id FROM releases WHERE withdrawn_at IS NOT NULL)
        AND (state NOT IN ('completed', 'aborted') OR id IN (SELECT rollout_id FROM fleet_releases))
    ORDER BY position`.execute(db);
  return rows.map(({ id }) => id);
}

/** It keeps nothing between rounds, and is safe to run from several processes at once. */
async function runRound({ db, broker, log }: Services, stopping: AbortSignal): Promise<void> {
  const moves = await db.selectFrom('device_moves').select('device_id').limit(1).execute();
  let hasMoves = moves.length > 0;
  while (hasMoves && !stopping.aborted) hasMoves = await inTransaction(db, followMoves);

  const ids = await rolloutsWithWork(db);
  if (ids.length === 0 || !broker.client.connected || !(await isIngestUp(db))) return;
  if ((await unwatchedMs(db, new Date())) > 0) await inTransaction(db, allowForDowntime);

  for (const id of ids) {
    await inTransaction(db, (work) => advance(work, id)).catch((error: unknown) => {
      log.error({ err: error, rollout: id }, 'A rollout did not advance, and will be tried again');
    });
  }
}

export function startRolloutEngine(services: Services): Running {
  const { live, log } = services;
  const news = new Doorbell(live, 'rollouts');
  return repeat({ name: 'Advancing rollouts', restMs: MIN_REST_MS, log }, async (stopping) => {
    const startMs = performance.now();
    try {
      await runRound(services, stopping);
    } finally {
      const restMs = Math.max((performance.now() - startMs) * REST_PER_WORK, LOOK_EVERY_MS);
      await news.wait(Math.min(restMs, LOOK_AT_LEAST_EVERY_MS), stopping);
    }
  });
}
