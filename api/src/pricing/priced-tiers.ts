import { monthInWords, monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { conflict } from '../platform/http/problem.ts';
import { isAnyOf } from '../platform/queries.ts';
import { readPlanHistories } from './plan-history.ts';
import { changesIn, type PlanHistory, priceOfTier, termsIn } from './rules/plans.ts';

/** A tenant's use of a tier from a month on, with no end. */
interface TierUse {
  tenant: string;
  tier: string;
  from: string;
}

/** Says when the tier first lacks a price. Versions and plan changes still to come count too. */
function describeGap(history: PlanHistory, { tier, from }: TierUse): string | undefined {
  const laterMonths = changesIn(history).filter((month) => month > from);
  const gap = [from, ...laterMonths].find(
    (month) => !priceOfTier(termsIn(history, month).terms, tier),
  );
  if (gap === undefined) return undefined;

  const { plan } = termsIn(history, gap);
  return `plan "${plan.id}" has no price for tier "${tier}" in ${monthInWords(gap)}`;
}

export async function requireTierPriced(db: Database, use: TierUse, field: string): Promise<void> {
  const histories = await readPlanHistories(db, [use.tenant]);
  const gap = describeGap(histories.get(use.tenant) ?? [], use);
  if (gap) throw conflict(field, gap);
}

async function placedTiers(db: Database, tenantIds: string[]) {
  const { rows } = await sql<{ tenant: string; tier: string; since: Date }>`
    SELECT tenant_id AS tenant, tier_id AS tier, min(greatest(placed.since, moved.since)) AS since
    FROM tasks,
    LATERAL (
      SELECT min(since) AS since FROM placements WHERE task_id = tasks.id AND until IS NULL
    ) AS placed,
    -- When the task came to its present tier, if it ever had another.
    LATERAL (
      SELECT min(since) AS since FROM task_revisions WHERE task_id = tasks.id AND id > (
        SELECT max(id) FROM task_revisions WHERE task_id = tasks.id AND tier_id <> tasks.tier_id
      )
    ) AS moved
    WHERE placed.since IS NOT NULL AND ${isAnyOf('tenant_id', tenantIds)}
    GROUP BY tenant_id, tier_id
    ORDER BY tenant_id, tier_id`.execute(db);
  return rows;
}

/** Call it after changing prices from a month on: its refusal rolls the change back. */
export async function requirePlacedTiersPriced(
  db: Database,
  change: { tenantIds: string[]; month: string },
  fieldOf: (tier: string) => string,
): Promise<void> {
  const histories = await readPlanHistories(db, change.tenantIds);
  for (const { tenant, tier, since } of await placedTiers(db, change.tenantIds)) {
    const from = monthOf(since) > change.month ? monthOf(since) : change.month;
    const gap = describeGap(histories.get(tenant) ?? [], { tenant, tier, from });
    if (gap) {
      throw conflict(
        fieldOf(tier),
        `${gap}, and tenant "${tenant}" has a task placed on that tier`,
      );
    }
  }
}
