import { MINUTE_MS } from '@sublet/schemas/durations';
import { Doorbell } from '../platform/doorbell.ts';
import { repeat } from '../platform/repeat.ts';
import type { Running, Services } from '../platform/services.ts';
import {
  evaluateAlerts,
  evaluateBudgetAlerts,
  evaluateRolloutAlerts,
  evaluateRoomAlerts,
} from './evaluate.ts';
import { watchIngest } from './watch-ingest.ts';

const ALERTS_EVERY_MS = 10_000;
const BUDGETS_EVERY_MS = MINUTE_MS;
const ROOM_EVERY_MS = MINUTE_MS;
const ROLLOUTS_MIN_REST_MS = 500;

export function startAlertJobs(services: Services): Running[] {
  const { log, live } = services;
  const rolloutChange = new Doorbell(live, 'rollouts');
  const startedAt = new Date();
  return [
    repeat({ name: 'Evaluating alerts', restMs: ALERTS_EVERY_MS, log }, async () => {
      const now = new Date();
      await evaluateAlerts(services, await watchIngest(services, startedAt, now), now);
    }),
    repeat({ name: 'Evaluating budget alerts', restMs: BUDGETS_EVERY_MS, log }, () =>
      evaluateBudgetAlerts(services, new Date()),
    ),
    repeat({ name: 'Looking for full devices', restMs: ROOM_EVERY_MS, log }, () =>
      evaluateRoomAlerts(services, new Date()),
    ),
    repeat({ name: 'Watching rollouts', restMs: ROLLOUTS_MIN_REST_MS, log }, async (stopping) => {
      await evaluateRolloutAlerts(services, new Date());
      await rolloutChange.wait(ALERTS_EVERY_MS, stopping);
    }),
  ];
}
