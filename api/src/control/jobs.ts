import { HOUR_MS } from '@sublet/schemas/durations';
import { Doorbell } from '../platform/doorbell.ts';
import { repeat } from '../platform/repeat.ts';
import type { Running, Services } from '../platform/services.ts';
import { liftExpiredBans } from './bans/change.ts';
import { enforceBudgets } from './budgets/enforce.ts';
import { settleAllChanges } from './connection/settle.ts';
import { keepCertificatesFresh } from './connection/upkeep.ts';
import { catchUpWithDevices } from './desired/overtaken.ts';
import { startDesiredPublisher } from './desired/publisher.ts';

const EXPIRY_EVERY_MS = 1000;
const VERSIONS_EVERY_MS = 5000;
const SETTLE_EVERY_MS = 2000;
const CERTIFICATES_EVERY_MS = HOUR_MS;
const BUDGETS_EVERY_MS = 30_000;
const BUDGETS_MIN_REST_MS = 1000;

export function startControlJobs(services: Services): Running[] {
  const { db, log, live } = services;
  const billingChange = new Doorbell(live, 'billing');
  return [
    startDesiredPublisher(services),
    repeat({ name: 'Expiring bans', restMs: EXPIRY_EVERY_MS, log }, () =>
      liftExpiredBans(db, new Date()),
    ),
    repeat({ name: 'Comparing versions', restMs: VERSIONS_EVERY_MS, log }, () =>
      catchUpWithDevices(db),
    ),
    repeat({ name: 'Settling connection changes', restMs: SETTLE_EVERY_MS, log }, () =>
      settleAllChanges(db, new Date()),
    ),
    repeat({ name: 'Renewing certificates', restMs: CERTIFICATES_EVERY_MS, log }, (stopping) =>
      keepCertificatesFresh(services, new Date(), stopping),
    ),
    repeat({ name: 'Enforcing budgets', restMs: BUDGETS_MIN_REST_MS, log }, async (stopping) => {
      await enforceBudgets(db, new Date());
      await billingChange.wait(BUDGETS_EVERY_MS, stopping);
    }),
  ];
}
