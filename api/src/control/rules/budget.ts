import { exact } from '../../pricing/rules/exact.ts';

export interface BudgetAction {
  month: string;
  action: 'spot' | 'stop';
  budget: string;
}

interface Spending {
  month: string;
  /** Before tax, so far this month. */
  amount: string;
  budget: string | null;
  action: 'warn' | 'spot' | 'stop';
}

/** What a tenant's budget should be doing to its tasks now, given what it is doing. */
export function actionDue(
  { month, amount, budget, action }: Spending,
  current: BudgetAction | undefined,
): BudgetAction | undefined {
  if (budget === null || action === 'warn') return undefined;

  // Under volume prices a bill can fall again. That alone must not switch tasks on and off.
  const wasSpent = current?.month === month && exact(budget).lte(current.budget);
  if (!wasSpent && exact(amount).lt(budget)) return undefined;
  return current?.month === month && current.action === action
    ? current
    : { month, action, budget };
}
