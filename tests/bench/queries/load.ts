import type { Database } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { DAY_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import type { Client } from '../../support/client.ts';
import { clientOf, progress } from '../measure.ts';
import { addHistory } from './history.ts';
import {
  deviceId,
  fleetId,
  FLEETS,
  HISTORY_DAYS,
  LARGE_TENANT,
  taskOf,
  TASKS,
  tasksOn,
  tenantId,
  TENANTS,
  WIDE_TASK,
} from './shape.ts';

async function addTenants(api: Client): Promise<void> {
  for (let n = 0; n < FLEETS; n++) {
    await api.post('/fleets', { id: fleetId(n), name: `Fleet ${n}` });
  }
  for (let n = 0; n < TENANTS; n++) {
    await api.post('/tenants', { id: tenantId(n), name: `Tenant ${n}`, currency: 'EUR' });
  }
  const sizes = { stackBytes: 4096, memoryBytes: 8192, codeBytes: 20_000 };
  for (let n = 0; n < TASKS; n++) await api.post('/tasks', { ...taskOf(n), ...sizes });
  const { id, tier } = WIDE_TASK;
  await api.post('/tasks', { id, tier, tenant: LARGE_TENANT, ...sizes });
}

/** Each device is enrolled, and given its tasks, at a moment of its own. */
async function addDevices(db: Database, devices: number, since: Date): Promise<void> {
  const numbers = Array.from({ length: devices }, (_, n) => n);
  await sql`
    INSERT INTO devices (id, fleet_id, name, tags, desired_version, enrolled_at)
    SELECT id, fleet_id, 'Mast ' || n * 7919 % ${devices},
      ARRAY['region-' || n % 20, 'batch-' || n / 1000], 1, ${since}::timestamptz + n * interval '10 ms'
    FROM unnest(${numbers.map(deviceId)}::text[], ${numbers.map(fleetId)}::text[])
      WITH ORDINALITY AS given (id, fleet_id, n)`.execute(db);

  const placed = numbers.flatMap((n) => tasksOn(n).map(({ id }) => [id, deviceId(n)]));
  await sql`
    INSERT INTO placements (task_id, device_id, since, added_in_version)
    SELECT task_id, id, enrolled_at, 1
    FROM unnest(${placed.map(([task]) => task)}::text[], ${placed.map(([, id]) => id)}::text[])
      AS given (task_id, id)
    JOIN devices USING (id) ORDER BY id`.execute(db);
}

/** Tenants, devices and their past. The API is stopped meanwhile, as its jobs would only wait. */
export async function loadFleet(stack: Stack, db: Database, devices: number): Promise<void> {
  const nowMs = Date.now();
  progress(`Adding ${TENANTS} tenants and ${devices} devices`);
  await addTenants(clientOf(stack));
  await stack.api.stop();
  await addDevices(db, devices, new Date(nowMs - (nowMs % DAY_MS) - HISTORY_DAYS * DAY_MS));
  await sql`ANALYZE`.execute(db);
  await addHistory(db, nowMs);
  progress('Vacuuming');
  await sql`VACUUM ANALYZE`.execute(db);
  await stack.api.start();
}
