import { type CapacityChange, capacityChange, fleetCapacity } from '@sublet/schemas/http/placing';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { lockDevicesOfFleet } from '../devices/locks.ts';
import { requireFit } from '../placements/capacity.ts';

const COLUMNS = {
  taskSlots: 'task_slots',
  memoryBytes: 'tenant_memory_bytes',
} as const;

async function readCapacity(db: Database, id: string) {
  const { rows } = await sql`
    SELECT task_slots AS "taskSlots", tenant_memory_bytes AS "memoryBytes",
      open_to_requests AS "openToRequests", most.*
    FROM fleets, (
      SELECT coalesce(max(slots), 0)::int AS "mostSlotsUsed",
        coalesce(max(bytes), 0)::float8 AS "mostMemoryUsedBytes"
      FROM (
        SELECT count(*) AS slots, sum(stack_bytes + memory_bytes) AS bytes
        FROM placements JOIN tasks ON tasks.id = task_id JOIN devices ON devices.id = device_id
        WHERE until IS NULL AND fleet_id = ${id}
        GROUP BY device_id
      ) AS used
    ) AS most
    WHERE id = ${id}`.execute(db);
  if (rows.length === 0) throw notFound('fleet', id);
  return fleetCapacity.parse(rows[0]);
}

async function changeCapacity(db: Database, id: string, change: CapacityChange): Promise<void> {
  const before = await db
    .selectFrom('fleets')
    .selectAll()
    .where('id', '=', id)
    .forNoKeyUpdate()
    .executeTakeFirst();
  if (!before) throw notFound('fleet', id);
  const update = db.updateTable('fleets').where('id', '=', id);

  // One limit at a time, so that a refusal names the field at fault.
  for (const field of ['taskSlots', 'memoryBytes'] as const) {
    const [limit, column] = [change[field], COLUMNS[field]];
    if (limit === undefined) continue;
    await update.set(column, limit).execute();
    const isLower = (limit ?? Infinity) < (before[column] ?? Infinity);
    if (isLower) await requireFit(db, await lockDevicesOfFleet(db, id), field);
  }
  if (change.openToRequests !== undefined) {
    await update.set({ open_to_requests: change.openToRequests }).execute();
  }
}

export const capacityRoutes: Route[] = [
  route({
    name: 'getFleetCapacity',
    tag: 'Fleets',
    summary: "Read what each of a fleet's devices has for tenants",
    method: 'get',
    path: '/fleets/{id}/capacity',
    permission: 'fleet.read',
    params: idParams,
    answer: fleetCapacity,
    handle: ({ db, params }) => readCapacity(db, params.id),
  }),

  changeRoute({
    name: 'updateFleetCapacity',
    tag: 'Fleets',
    summary: "Change a fleet's capacity, or open it to tenants' requests",
    description: 'Refused if a device already holds more.',
    method: 'patch',
    path: '/fleets/{id}/capacity',
    permission: 'fleet.write',
    params: idParams,
    body: capacityChange,
    answer: fleetCapacity,
    action: 'fleet.capacity',
    announces: ['fleet'],
    async handle({ db, params: { id }, body }) {
      await changeCapacity(db, id, body);
      return { subject: { type: 'fleet', id }, details: body, answer: await readCapacity(db, id) };
    },
  }),
];
