import { monthInWords, monthOf } from '@sublet/schemas/months';
import { readAmountsToDate } from '../../billing/bills/costs.ts';
import { announceChangeTo } from '../../fleet/placements/changed.ts';
import { recordAudit } from '../../platform/audit.ts';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { holdBooks } from '../../pricing/books-lock.ts';
import { createBan, liftBan } from '../bans/change.ts';
import { lockTenant, placementsOf } from '../bans/scope.ts';
import { actionDue, type BudgetAction } from '../rules/budget.ts';

const ACTOR = 'budget';

function announceTiers(db: Database, tenant: string) {
  return announceChangeTo(db, placementsOf({ tenant_id: tenant, task_id: null }));
}

async function begin(db: Database, tenant: string, due: BudgetAction, now: Date): Promise<void> {
  let banId = null;
  if (due.action === 'stop') {
    const reason = `The budget for ${monthInWords(due.month)} is spent.`;
    banId = await createBan(db, { tenant, reason, cause: 'budget', by: ACTOR }, now);
  } else {
    await announceTiers(db, tenant);
  }
  const started = { ...due, tenant_id: tenant, ban_id: banId, started_at: now };
  await db.insertInto('budget_actions').values(started).execute();
}

async function end(db: Database, tenant: string, banId: string | null, now: Date): Promise<void> {
  await db
    .updateTable('budget_actions')
    .set({ ended_at: now })
    .where('tenant_id', '=', tenant)
    .where('ended_at', 'is', null)
    .execute();
  if (banId === null) await announceTiers(db, tenant);
  else await liftBan(db, banId, ACTOR, now);
}

async function decide(db: Database, tenant: string, amount: string, now: Date) {
  const profile = await db
    .selectFrom('billing_profiles')
    .select(['monthly_budget as budget', 'budget_action as action'])
    .where('tenant_id', '=', tenant)
    .executeTakeFirstOrThrow();
  const current = await db
    .selectFrom('budget_actions')
    .select(['month', 'action', 'budget', 'ban_id'])
    .where('tenant_id', '=', tenant)
    .where('ended_at', 'is', null)
    .executeTakeFirst();
  return { current, due: actionDue({ ...profile, amount, month: monthOf(now) }, current) };
}

async function enforceBudget(db: Database, tenant: string, amount: string, now: Date) {
  const unlocked = await decide(db, tenant, amount, now);
  if (unlocked.due === unlocked.current) return;

  await db.transaction().execute(async (trx) => {
    // An edit of a tier must not miss the devices that this moves into it or out of it.
    await holdBooks(trx);
    await lockTenant(trx, tenant);
    const { current, due } = await decide(trx, tenant, amount, now);
    if (due === current) return;

    if (current) await end(trx, tenant, current.ban_id, now);
    if (due) await begin(trx, tenant, due, now);
    await recordAudit(trx, {
      actor: ACTOR,
      action: due ? `budget.${due.action}` : 'budget.release',
      subject: { type: 'tenant', id: tenant },
      details: { amount, budget: due?.budget },
    });
    await announce(trx, ['control', 'fleet', 'billing']);
  });
}

/** Starts and ends what budgets do to tasks. It is safe to run twice, and twice at once. */
export async function enforceBudgets(db: Database, now: Date): Promise<void> {
  const acting = db.selectFrom('budget_actions').select('tenant_id').where('ended_at', 'is', null);
  const tenants = await db
    .selectFrom('billing_profiles')
    .select('tenant_id')
    .where('budget_action', '!=', 'warn')
    .where('monthly_budget', 'is not', null)
    .union(acting)
    .execute();
  if (tenants.length === 0) return;

  const amountOf = await readAmountsToDate(db, now);
  const failures = [];
  for (const { tenant_id } of tenants) {
    try {
      await enforceBudget(db, tenant_id, amountOf(tenant_id), now);
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw new AggregateError(failures, 'Some budgets were not enforced');
}
