import type { Database } from '@sublet/api/platform/database';
import { createdApiToken } from '@sublet/schemas/http/access';
import { sql } from 'kysely';
import { type Client, createClient } from '../../support/client.ts';
import { staffRequests, type Subjects, tenantRequests } from './requests.ts';
import {
  deviceId,
  INVOICED_EVERY,
  LARGE_TENANT,
  OPENED_EVERY,
  tenantId,
  TENANTS,
} from './shape.ts';

export interface Request {
  name: string;
  path: string;
  client: Client;
}

async function subjectsOf(db: Database, devices: number, round: number): Promise<Subjects> {
  const tenant = tenantId(INVOICED_EVERY * (1 + (round % (TENANTS / INVOICED_EVERY - 1))));
  const latestInvoice = (of: string) =>
    sql`(SELECT id FROM invoices WHERE tenant_id = ${of} ORDER BY position DESC LIMIT 1)`;
  const { rows } = await sql<Omit<Subjects, 'device' | 'tenant' | 'lateCursor'>>`
    SELECT ${latestInvoice(tenant)} AS invoice, ${latestInvoice(LARGE_TENANT)} AS "largeInvoice",
      (SELECT id FROM releases LIMIT 1) AS release,
      (SELECT id FROM rollouts ORDER BY position DESC LIMIT 1) AS rollout,
      (SELECT id FROM bans ORDER BY position LIMIT 1) AS ban,
      (SELECT id FROM standing_placements LIMIT 1) AS standing`.execute(db);
  if (!rows[0]) throw new Error('The fleet is not loaded');

  const late = deviceId(devices - 100 - round);
  return {
    ...rows[0],
    tenant,
    device: deviceId(OPENED_EVERY * ((round * 37) % Math.floor(devices / OPENED_EVERY))),
    lateCursor: Buffer.from(JSON.stringify(['id asc', late, late])).toString('base64url'),
  };
}

/** Every request once, about another device and tenant in each round. */
export async function withRound(
  { url, token }: { url: string; token: string },
  { db, devices, round }: { db: Database; devices: number; round: number },
  use: (requests: Request[]) => Promise<void>,
): Promise<void> {
  const staff = createClient(() => url, token);
  const subjects = await subjectsOf(db, devices, round);
  const madeBy = (client: Client, paths: Record<string, string>) =>
    Object.entries(paths).map(([name, path]) => ({ name, path, client }));

  const requests = madeBy(staff, staffRequests(subjects));
  const tokenIds = [];
  for (const tenant of [subjects.tenant, LARGE_TENANT]) {
    const made = createdApiToken.parse(
      await staff.post('/tokens', { name: 'Benchmark', role: 'tenant', tenant }),
    );
    tokenIds.push(made.id);
    const client = createClient(() => url, made.token);
    requests.push(...madeBy(client, tenantRequests(tenant, subjects)));
  }
  try {
    await use(requests);
  } finally {
    for (const id of tokenIds) await staff.delete(`/tokens/${id}`);
  }
}
