import type { PageQuery } from '@sublet/schemas/http/common';
import type { FleetRelease, Rollout, RolloutQuery } from '@sublet/schemas/http/rollouts';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { pageNewestFirst } from '../platform/http/paging.ts';
import { notFound } from '../platform/http/problem.ts';
import { instantOrNull } from '../platform/queries.ts';
import { countsOf } from './rules/counts.ts';
import { actionsOf } from './rules/course.ts';
import type { RolloutRow, Tally } from './tables.ts';

export function releaseNamedBy(column: string) {
  return sql<Rollout['release']>`(
    SELECT json_build_object('id', id, 'version', version, 'chip', chip)
    FROM releases WHERE releases.id = ${sql.ref(column)})`;
}

function rolloutsInFull(db: Database) {
  const tallies = sql<Tally[]>`(
    SELECT coalesce(json_agg(tally), '[]') FROM rollout_tallies AS tally
    WHERE rollout_id = rollouts.id)`;
  const isFleetRelease = sql<boolean>`
    EXISTS (SELECT FROM fleet_releases WHERE rollout_id = rollouts.id)`;
  return db
    .selectFrom('rollouts')
    .selectAll()
    .select([tallies.as('tallies'), isFleetRelease.as('isFleetRelease')])
    .select(releaseNamedBy('rollouts.release_id').as('release'));
}

type InFull = RolloutRow & Pick<Rollout, 'release' | 'isFleetRelease'> & { tallies: Tally[] };

function soakEnd({ state, soak_started_at, settings }: RolloutRow): Date | null {
  if (state !== 'running' || soak_started_at === null) return null;
  return new Date(soak_started_at.getTime() + settings.soakSeconds * 1000);
}

export function presentRollout(row: InFull): Rollout {
  const { id, name, state, release, tag, isFleetRelease, settings, tallies } = row;
  const counts = countsOf(tallies);
  return {
    id,
    name,
    state,
    release,
    fleet: row.fleet_id,
    tag,
    returnOf: row.return_of,
    isFleetRelease,
    settings,
    wave: row.wave,
    waves: Array.from({ length: row.last_wave + 1 }, (_, wave) => ({
      wave,
      counts: countsOf(tallies, wave),
    })),
    counts,
    soakUntil: instantOrNull(soakEnd(row)),
    haltReason: row.halt_reason,
    actions: actionsOf(row, counts, isFleetRelease),
    createdAt: row.created_at.toISOString(),
    createdBy: row.created_by,
    finishedAt: instantOrNull(row.aborted_at ?? row.completed_at),
  };
}

export async function findRollout(db: Database, id: string): Promise<InFull> {
  const row = await rolloutsInFull(db).where('id', '=', id).executeTakeFirst();
  if (!row) throw notFound('rollout', id);
  return row;
}

export async function readRollout(db: Database, id: string): Promise<Rollout> {
  return presentRollout(await findRollout(db, id));
}

export function readTallies(db: Database, id: string): Promise<Tally[]> {
  return db.selectFrom('rollout_tallies').selectAll().where('rollout_id', '=', id).execute();
}

export async function listRollouts(db: Database, query: RolloutQuery) {
  const { state, fleet, release } = query;
  let rollouts = rolloutsInFull(db);
  if (state) rollouts = rollouts.where('state', '=', state);
  if (fleet) rollouts = rollouts.where('fleet_id', '=', fleet);
  if (release) rollouts = rollouts.where('release_id', '=', release);
  return pageNewestFirst(rollouts, query, presentRollout);
}

export async function listHistory(db: Database, id: string, query: PageQuery) {
  await findRollout(db, id);
  const events = db
    .selectFrom('rollout_events')
    .select(['id', 'id as position', 'at', 'kind', 'message', 'actor'])
    .where('rollout_id', '=', id);
  return pageNewestFirst(
    events,
    query,
    (row) => ({
      id: row.id,
      at: row.at.toISOString(),
      kind: row.kind,
      message: row.message,
      actor: row.actor,
    }),
    'id',
  );
}

export async function readFleetRelease(db: Database, fleet: string): Promise<FleetRelease> {
  const row = await db
    .selectFrom('fleets')
    .leftJoin('fleet_releases', 'fleet_id', 'fleets.id')
    .select(['rollout_id', 'since', releaseNamedBy('release_id').as('release')])
    .where('fleets.id', '=', fleet)
    .executeTakeFirst();
  if (!row) throw notFound('fleet', fleet);
  return { release: row.release, rollout: row.rollout_id, since: instantOrNull(row.since) };
}
