import { monthInWords, monthOf } from '@sublet/schemas/months';
import { readBudgets } from '../billing/bills/budgets.ts';
import type { Database } from '../platform/database.ts';
import { exact } from '../pricing/rules/exact.ts';
import type { Finding } from './tables.ts';

const CONSEQUENCES = {
  warn: 'Its tasks run on.',
  spot: 'Its tasks have dropped to the spot tier.',
  stop: 'Its tasks are stopped.',
};

export async function findSpentBudgets(db: Database, now: Date): Promise<Finding[]> {
  const acting = await db
    .selectFrom('budget_actions')
    .select(['tenant_id', 'action'])
    .where('ended_at', 'is', null)
    .execute();

  const findings: Finding[] = [];
  for (const { tenantId: id, tenantName: name, limit, spent } of await readBudgets(db, now)) {
    const action = acting.find(({ tenant_id }) => tenant_id === id)?.action;
    if (!action && exact(spent()).lt(limit)) continue;
    findings.push({
      kind: 'budget',
      subject: id,
      title: `${name} has reached its budget for ${monthInWords(monthOf(now))}`,
      detail: CONSEQUENCES[action ?? 'warn'],
      link: `/tenants/${id}/bill`,
      count: 1,
      devices: [],
    });
  }
  return findings;
}
