import type { Database } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { closedMonth } from '@sublet/schemas/http/month-end';
import { addMonths, monthOf, startOfMonth } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Client } from '../support/client.ts';
import {
  clientOf,
  onOwnStack,
  peakMemoryMb,
  progress,
  rounded,
  secondsTaken,
  spreadOf,
} from './measure.ts';

const TENANTS = 100;
const DEVICES = 10_000;
const TIERS = ['spot', 'standard', 'priority', 'deadline'];

const tenantId = (n: number) => `tenant-${n}`;

async function addTenants(api: Client): Promise<void> {
  for (let n = 0; n < TENANTS; n++) {
    const tenant = tenantId(n);
    await api.post('/tenants', { id: tenant, name: `Tenant ${n}`, currency: 'EUR' });
    for (const tier of TIERS) {
      const sizes = { stackBytes: 4096, codeBytes: 20_000 + n };
      await api.post('/tasks', { id: `${tenant}-${tier}`, tenant, tier, ...sizes });
    }
  }
}

/** Four tenants on each device, busy in every hour since `since`. Ingest has its own benchmark. */
async function addUsage(db: Database, since: Date): Promise<void> {
  await sql`
    INSERT INTO devices (id, fleet_id, desired_version)
    SELECT 'device-' || n, 'default', 1 FROM generate_series(1, ${DEVICES}) AS n`.execute(db);
  await sql`
    INSERT INTO placements (task_id, device_id, since, added_in_version)
    SELECT 'tenant-' || (n + slot * 25) % ${TENANTS} || '-' || tier, 'device-' || n, ${since}, 1
    FROM generate_series(1, ${DEVICES}) AS n,
      unnest(${TIERS}::text[]) WITH ORDINALITY AS tiers (tier, slot)`.execute(db);
  await sql`
    INSERT INTO usage_folded (day, device_id, fleet_id, task_id, tier_id, ticks)
    SELECT day, device_id, 'default', task_id, tier_id, ticks
    FROM generate_series(${since}::timestamptz, now(), '1 day') AS day, LATERAL (
      SELECT device_id, task_id, tier_id,
        ARRAY(SELECT hour * (100000 + placements.id) FROM generate_series(1, 24) AS hour) AS ticks
      FROM placements JOIN tasks ON tasks.id = task_id OFFSET 0
    ) AS daily
    ORDER BY day, device_id`.execute(db);
  await sql`
    INSERT INTO usage_by_fleet (day, fleet_id, task_id, tier_id, ticks, preempted_ticks)
    SELECT day, 'default', task_id, tier_id, running_totals(day, sum(ticks[24])::bigint),
      running_totals(day, 0)
    FROM usage_folded GROUP BY day, task_id, tier_id`.execute(db);
  await sql`
    INSERT INTO usage_by_epoch_folded (month, task_id, tier_id, device_id, epoch, ticks, seq)
    SELECT date_trunc('month', day::timestamp), task_id, tier_id, device_id, left(md5(device_id), 16),
      sum(ticks[24]), max(day - date '2020-01-01')
    FROM usage_folded GROUP BY 1, 2, 3, 4`.execute(db);
  await sql`ANALYZE`.execute(db);
}

async function timeEachTenant(api: Client, pathOf: (tenant: string) => string) {
  const timesMs: number[] = [];
  for (let n = 0; n < TENANTS; n++) {
    timesMs.push(1000 * (await secondsTaken(() => api.get(pathOf(tenantId(n))))));
  }
  return spreadOf(timesMs);
}

async function measure(stack: Stack, db: Database) {
  const api = clientOf(stack);
  const running = monthOf(new Date());
  const month = addMonths(running, -1);

  progress(
    `Adding ${TENANTS} tenants, and usage of ${DEVICES * TIERS.length} placements since ${month}`,
  );
  await addTenants(api);
  await addUsage(db, startOfMonth(month));

  progress('Reviewing and closing the month');
  const reviewSeconds = await secondsTaken(() =>
    api.get(`/drafts?month=${month}&limit=${TENANTS}`),
  );
  const closeSeconds = await secondsTaken(async () => {
    const { finalised } = closedMonth.parse(await api.post('/invoices/close-month', { month }));
    if (finalised.length !== TENANTS) throw new Error(`Only ${finalised.length} were finalised`);
  });

  const billOf = (tenant: string) => `/tenants/${tenant}/bill?month=${running}`;
  const bill = await timeEachTenant(api, billOf);
  const breakdown = await timeEachTenant(
    api,
    (tenant) =>
      `/tenants/${tenant}/bill/breakdown?month=${running}&line=ticks:spot&task=${tenant}-spot`,
  );
  const revenueSeconds = await secondsTaken(() => api.get(`/revenue?from=${month}&to=${running}`));

  return {
    tenants: TENANTS,
    devices: DEVICES,
    placements: DEVICES * TIERS.length,
    closeSeconds: rounded(closeSeconds, 1),
    reviewSeconds: rounded(reviewSeconds, 1),
    liveBillMs: bill.medianMs,
    liveBillWorstMs: bill.worstMs,
    breakdownMs: breakdown.medianMs,
    revenueMs: rounded(revenueSeconds * 1000),
    apiPeakMemoryMb: await peakMemoryMb(stack.api.pid),
  };
}

export function benchBilling(): Promise<Record<string, number>> {
  return onOwnStack(measure);
}
