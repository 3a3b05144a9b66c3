import { repeat } from '../platform/repeat.ts';
import type { Running, Services } from '../platform/services.ts';
import { evaluateAlerts, evaluateBudgetAlerts } from './evaluate.ts';
import { watchIngest } from './watch-ingest.ts';

const ALERTS_EVERY_MS = 10_000;
const BUDGETS_EVERY_MS = 60_000;

export function startAlertJobs(services: Services): Running[] {
  const { log } = services;
  const startedAt = new Date();
  return [
    repeat({ name: 'Evaluating alerts', restMs: ALERTS_EVERY_MS, log }, async () => {
      const now = new Date();
      await evaluateAlerts(services, await watchIngest(services, startedAt, now), now);
    }),
    repeat({ name: 'Evaluating budget alerts', restMs: BUDGETS_EVERY_MS, log }, () =>
      evaluateBudgetAlerts(services, new Date()),
    ),
  ];
}
