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
const SLOW_ROUND_MS = 250;
const REST_PER_SLOW_ROUND = 9;
const MAX_REST_MS = 5000;

interface Due {
  id: string;
  hasNews: boolean;
  lastEvent: string;
}

/** Rollouts whose last round was slow, as searching many absent devices is. Losing it is harmless. */
type Rests = Map<string, { lastEvent: string; untilMs: number }>;

function inTransaction<Result>(pool: Database, change: (work: Work) => Promise<Result>) {
  return pool
    .transaction()
    .execute((db) => changeRollouts({ db, now: new Date(), actor: null }, change));
}

async function rolloutsWithWork(db: Database): Promise<Due[]> {
  const hasNews = sql`(SELECT true FROM rollout_news WHERE rollout_id = id LIMIT 1) IS NOT NULL`;
  const { rows } = await sql<Due>`
    SELECT id, ${hasNews} AS "hasNews",
      (SELECT max(id) FROM rollout_events WHERE rollout_id = rollouts.id) AS "lastEvent"
    FROM rollouts
    WHERE state = 'running' OR ${hasNews}
      OR EXISTS (
        SELECT FROM rollout_tallies AS tally WHERE rollout_id = id AND devices > 0
          AND (tally.state IN ('offered', 'downloading', 'installing')
            OR tally.state = 'queued' AND rollouts.state = 'completed'))
      OR release_id IN (SELECT id FROM releases WHERE withdrawn_at IS NOT NULL)
        AND (state NOT IN ('completed', 'aborted') OR id IN (SELECT rollout_id FROM fleet_releases))
    ORDER BY position`.execute(db);
  return rows;
}

async function advanceUnlessResting(db: Database, { id, hasNews, lastEvent }: Due, rests: Rests) {
  const startMs = performance.now();
  const rest = rests.get(id);
  if (!hasNews && rest?.lastEvent === lastEvent && startMs < rest.untilMs) return;

  rests.delete(id);
  await inTransaction(db, (work) => advance(work, id));
  const tookMs = performance.now() - startMs;
  if (hasNews || tookMs < SLOW_ROUND_MS) return;
  const restMs = Math.min(tookMs * REST_PER_SLOW_ROUND, MAX_REST_MS);
  rests.set(id, { lastEvent, untilMs: performance.now() + restMs });
}

/** It is safe to run from several processes at once. */
async function runRound({ db, broker, log }: Services, rests: Rests, stopping: AbortSignal) {
  const moves = await db.selectFrom('device_moves').select('device_id').limit(1).execute();
  let hasMoves = moves.length > 0;
  while (hasMoves && !stopping.aborted) hasMoves = await inTransaction(db, followMoves);

  const due = await rolloutsWithWork(db);
  if (due.length === 0 || !broker.client.connected || !(await isIngestUp(db))) return;
  if ((await unwatchedMs(db, new Date())) > 0) await inTransaction(db, allowForDowntime);

  for (const rollout of due) {
    await advanceUnlessResting(db, rollout, rests).catch((error: unknown) => {
      log.error({ err: error, rollout }, 'A rollout did not advance, and will be tried again');
    });
  }
}

export function startRolloutEngine(services: Services): Running {
  const { live, log } = services;
  const news = new Doorbell(live, 'rollouts');
  const rests: Rests = new Map();
  return repeat({ name: 'Advancing rollouts', restMs: MIN_REST_MS, log }, async (stopping) => {
    try {
      await runRound(services, rests, stopping);
    } finally {
      await news.wait(LOOK_EVERY_MS, stopping);
    }
  });
}
