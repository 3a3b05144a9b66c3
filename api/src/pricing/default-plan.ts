import { FIRST_MONTH } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';

const ORIGINAL = { id: 'default', currency: 'EUR' };

/** Copies the original for a currency's first tenant. Of two at once, the second waits for the first. */
async function ensureDefaultPlan(db: Database, currency: string): Promise<string> {
  if (currency === ORIGINAL.currency) return ORIGINAL.id;

  // No other plan can have an id of this form: see `newPlan`.
  const id = `${ORIGINAL.id}-${currency.toLowerCase()}`;
  const created = await db
    .insertInto('plans')
    .values({ id, name: `Default plan (${currency})`, currency, is_default: true, offered: true })
    .onConflict((taken) => taken.doNothing())
    .returning('id')
    .executeTakeFirst();
  if (created) {
    await sql`
      INSERT INTO plan_versions (plan_id, from_month, terms)
      SELECT ${id}, from_month, terms FROM plan_versions WHERE plan_id = ${ORIGINAL.id}`.execute(
      db,
    );
  }
  return id;
}

export async function beginOnDefaultPlan(db: Database, tenantId: string, currency: string) {
  const planId = await ensureDefaultPlan(db, currency);
  await db
    .insertInto('tenant_plans')
    .values({ tenant_id: tenantId, from_month: FIRST_MONTH, plan_id: planId })
    .execute();
}
