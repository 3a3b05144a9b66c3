// What three months of running a fleet leave behind, besides usage.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Database } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { createApiClient } from '@sublet/infra/system/api-client';
import { DAY_MS } from '@sublet/schemas/durations';
import { rollout } from '@sublet/schemas/http/rollouts';
import { monthOf, monthsFromTo } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Client } from '../../support/client.ts';
import { untilDesiredStatePublished } from '../fleet.ts';
import { clientOf, progress, rounded, secondsTaken, timed } from '../measure.ts';
import { OLD_IMAGE, releaseNewImage } from '../release.ts';
import {
  fleetId,
  HISTORY_DAYS,
  INVOICED_EVERY,
  taskOf,
  tenantId,
  TENANTS,
  WIDE_TASK,
} from './shape.ts';

const BANS = 12;

async function addRecords(db: Database, certificatePem: string): Promise<void> {
  await sql`
    INSERT INTO device_certificates (serial, device_id, certificate_pem, issued_at, expires_at)
    SELECT md5(id), id, ${sql.lit(certificatePem)},
      enrolled_at, enrolled_at + interval '10 years' FROM devices;

    INSERT INTO device_inventories
      (device_id, reported_at, chip, firmware_version, image_digest, takes_updates, takes_connection)
    SELECT id, enrolled_at, 'esp32s3', ${sql.lit(OLD_IMAGE.version)}, ${sql.lit(OLD_IMAGE.digest)}, true, true
    FROM devices;

    INSERT INTO device_events (device_id, at, kind)
    SELECT id, enrolled_at + n * interval '15 days', 'boot' FROM devices, generate_series(0, 4) AS n;

    INSERT INTO program_waits (placement_id, since, until)
    SELECT id, since, since + interval '1 hour' FROM placements WHERE id % 20 = 0;

    INSERT INTO audit_log (at, actor, action, subject_type, subject_id, details)
    SELECT now() - (count(*) OVER () - row_number() OVER (ORDER BY id)) * interval '1 minute',
      'operator@example.test', 'device.update', 'device', id, jsonb_build_object('name', name)
    FROM devices ORDER BY 1;

    INSERT INTO billing_profiles (tenant_id, monthly_budget, budget_action)
    SELECT id, 1000000, 'spot' FROM tenants;
    ANALYZE device_certificates, device_inventories, device_events, program_waits, audit_log
  `.execute(db);
}

async function addRollouts({ access }: Stack): Promise<void> {
  const api = createApiClient(access);
  const { id } = await releaseNewImage(api, 1024);

  const start = async (filter: object) =>
    rollout.parse(await api.post('/rollouts', { release: id, devices: { filter } })).id;
  const [toAll, startSeconds] = await timed(() => start({}));
  const abortSeconds = await secondsTaken(() => api.post(`/rollouts/${toAll}/abort`, {}));
  progress(
    `A rollout to every device started in ${rounded(startSeconds, 1)} s, ` +
      `and was aborted in ${rounded(abortSeconds, 1)} s`,
  );
  await start({ fleet: fleetId(1) });
}

async function addBans(api: Client): Promise<void> {
  for (let n = 1; n <= BANS; n++) {
    await api.post('/bans', { task: taskOf(n * 31).id, reason: 'Benchmark' });
  }
}

/** The other tenants' months stay open, which gives the month-end page its work. */
async function addInvoices(api: Client): Promise<void> {
  const first = monthOf(new Date(Date.now() - HISTORY_DAYS * DAY_MS));
  for (const month of monthsFromTo(first, monthOf(new Date())).slice(0, -1)) {
    progress(`Invoicing ${month}`);
    for (let n = 0; n < TENANTS; n += INVOICED_EVERY) {
      await api.post('/invoices', { tenant: tenantId(n), month });
    }
  }
}

export async function addOperations(stack: Stack, db: Database): Promise<void> {
  const api = clientOf(stack);
  progress('Adding certificates, events, bans and rollouts');
  // No device connects, so any certificate will do for all of them.
  await addRecords(db, await readFile(join(stack.env.SUBLET_PKI_DIR, 'ca.crt'), 'utf8'));
  await api.patch(`/fleets/${fleetId(2)}/capacity`, { openToRequests: true });
  await api.post('/standing-placements', { task: WIDE_TASK.id, fleet: WIDE_TASK.fleet });
  await addBans(api);
  await addRollouts(stack);
  await addInvoices(api);
  await untilDesiredStatePublished(db);
  await sql`VACUUM ANALYZE`.execute(db);
}
