import { scheduledTask, type Task } from '../../platform/jobs/queue.ts';
import type { Services } from '../../platform/services.ts';
import { finaliseDueMonths } from './auto-finalise.ts';
import { alertOnBudgets } from './budget-alerts.ts';
import { remindOfOverdueInvoices } from './reminders.ts';

/** Each looks at what is due rather than at what is new, so the next run makes up for a missed one. */
export function billingTasks({ db, log }: Services): Task[] {
  return [
    scheduledTask('finalise_due_months', '10 * * * *', (now) => finaliseDueMonths(db, now, log)),
    scheduledTask('remind_of_overdue', '40 * * * *', (now) => remindOfOverdueInvoices(db, now)),
    scheduledTask('alert_on_budgets', '*/15 * * * *', (now) => alertOnBudgets(db, now, log)),
  ];
}
