import { isDeepStrictEqual } from 'node:util';
import { MAX_TIERS, type TierSettings } from '@sublet/schemas/http/tiers';
import { sql } from 'kysely';
import { lockDevicesWith } from '../../fleet/devices/locks.ts';
import { requireFit } from '../../fleet/placements/capacity.ts';
import { announceChangeTo } from '../../fleet/placements/changed.ts';
import type { Database } from '../../platform/database.ts';
import { conflict, notFound } from '../../platform/http/problem.ts';
import { lockBooks } from '../../pricing/books-lock.ts';
import type { Setup } from '../rules/impact.ts';
import { assess, notifyTenants } from './preview.ts';
import { RULE_COLUMNS } from './read.ts';

function columnsOf({ sliceMs, budgetMs, periodMs, ...same }: TierSettings) {
  return { ...same, slice_ms: sliceMs, budget_ms: budgetMs, period_ms: periodMs };
}

export async function createTier(db: Database, id: string, settings: TierSettings): Promise<void> {
  await lockBooks(db);
  const tiers = await db.selectFrom('tiers').select('id').execute();
  if (tiers.some((tier) => tier.id === id)) throw conflict('id', `there is already a tier "${id}"`);
  if (tiers.length >= MAX_TIERS) throw conflict('id', `there can be at most ${MAX_TIERS} tiers`);

  await db
    .insertInto('tiers')
    .values({ id, ...columnsOf(settings) })
    .execute();
}

export function assessTierEdit(db: Database, id: string, settings: TierSettings, now: Date) {
  const { kind, weight, sliceMs, budgetMs, periodMs } = settings;
  if (id === 'spot' && kind !== 'spot') {
    throw conflict('kind', 'must stay spot, as a spent budget drops tasks to this tier');
  }

  function propose(setup: Setup): Setup {
    if (!setup.tiers.has(id)) throw notFound('tier', id);
    const rules = { kind, weight, sliceMs, budgetMs, periodMs };
    return { ...setup, tiers: new Map(setup.tiers).set(id, rules) };
  }
  return assess(db, propose, now);
}

/** Gives what the tier was, and the tenants that were told. */
export async function editTier(
  db: Database,
  { id, settings, by }: { id: string; settings: TierSettings; by: string },
  now: Date,
) {
  // Placing and moving wait for this lock, so no device gains a task in the tier unseen.
  await lockBooks(db);
  const before = await db
    .selectFrom('tiers')
    .select(['name', ...RULE_COLUMNS])
    .where('id', '=', id)
    .executeTakeFirst();
  if (!before) throw notFound('tier', id);

  const impact = await assessTierEdit(db, id, settings, now);
  await db.updateTable('tiers').set(columnsOf(settings)).where('id', '=', id).execute();
  if (isDeepStrictEqual({ ...before, name: settings.name }, settings)) {
    return { before, notified: [] };
  }

  // A task that its budget has dropped to spot does not run in its tier, but must fit on return.
  const runsInTier = sql<boolean>`task_id IN (SELECT task_id FROM running_tiers WHERE tier_id = ${id})`;
  const isInTier = sql<boolean>`task_id IN (SELECT id FROM tasks WHERE tier_id = ${id})`;
  const deviceIds = await lockDevicesWith(db, sql`(${runsInTier} OR ${isInTier})`);
  await requireFit(db, deviceIds, settings.kind === before.kind ? 'budgetMs' : 'kind');
  await announceChangeTo(db, runsInTier);
  return { before, notified: await notifyTenants(db, impact, by, now) };
}
