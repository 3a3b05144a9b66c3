import {
  activity,
  activityQuery,
  usage,
  usageExportQuery,
  type UsageFilter,
  usageQuery,
} from '@sublet/schemas/http/usage';
import type { Database } from '../../platform/database.ts';
import type { Actor } from '../../platform/http/actor.ts';
import { type CsvRow, sendCsv } from '../../platform/http/csv-download.ts';
import { invalidField, notFound } from '../../platform/http/problem.ts';
import { route } from '../../platform/http/route.ts';
import { keptFrom } from '../../platform/kept-from.ts';
import { readActivity } from './activity.ts';
import { isoDay, presentRange, type Range, resolveRange } from './buckets.ts';
import { readUsage, type ScopedFilter, usageCells } from './usage.ts';

const EXPORT_CHUNK_ROWS = 5000;

/** Narrows a tenant's filter to itself. What is not its own does not exist. */
async function scoped<Filter extends UsageFilter>(db: Database, actor: Actor, filter: Filter) {
  const { tenantId } = actor;
  if (tenantId === null) return { ...filter, forTenant: false };

  const { tenant, task, device } = filter;
  if (tenant !== undefined && tenant !== tenantId) throw notFound('tenant', tenant);

  const ownTasks = db.selectFrom('tasks').select('tasks.id').where('tenant_id', '=', tenantId);
  if (task !== undefined && !(await ownTasks.where('tasks.id', '=', task).executeTakeFirst())) {
    throw notFound('task', task);
  }
  if (device !== undefined) {
    const placed = ownTasks
      .innerJoin('placements', 'placements.task_id', 'tasks.id')
      .where('device_id', '=', device);
    if (!(await placed.limit(1).executeTakeFirst())) throw notFound('device', device);
  }
  return { ...filter, tenant: tenantId, forTenant: true };
}

/** Only figures by device are ever removed. */
async function cutIn(db: Database, query: { from: Date; device?: string; groupBy?: string }) {
  const needsDevices = query.device !== undefined || query.groupBy === 'device';
  return needsDevices ? keptFrom(db, 'device_usage', query.from) : undefined;
}

async function* exportRows(db: Database, filter: ScopedFilter, range: Range, now: Date) {
  const { buckets, to } = presentRange(range);
  const cells = db
    .selectFrom(usageCells(filter, range, now).as('cells'))
    .selectAll()
    .orderBy('bucket')
    .orderBy('key');
  for await (const { bucket, key, label, ticks } of cells.stream(EXPORT_CHUNK_ROWS)) {
    yield [buckets[bucket] ?? null, buckets[bucket + 1] ?? to, key, label, ticks] satisfies CsvRow;
  }
}

const getUsage = route({
  name: 'getUsage',
  tag: 'Usage',
  summary: 'Read counted ticks over time',
  description: 'Held ticks are not included. A tenant gets only its own usage.',
  method: 'get',
  path: '/usage',
  permission: 'usage.read',
  query: usageQuery,
  answer: usage,
  handle: async ({ db, actor, query, now }) => ({
    ...(await readUsage(db, await scoped(db, actor, query), now)),
    keptFrom: await cutIn(db, query),
  }),
});

const exportUsage = route({
  name: 'exportUsage',
  tag: 'Usage',
  summary: 'Download counted ticks as CSV',
  description: 'One row for each group and interval that has ticks.',
  method: 'get',
  path: '/usage/export',
  permission: 'usage.read',
  query: usageExportQuery,
  streams: 'text/csv',
  async handle({ db, actor, query, now, response }) {
    const filter = await scoped(db, actor, query);
    const range = resolveRange(filter);
    // A file has no place for a warning.
    const start = await cutIn(db, filter);
    if (start) throw invalidField('from', `usage by device is kept only from ${start}`);
    await sendCsv(response, {
      name: `usage-by-${filter.groupBy}-${isoDay(range.fromMs)}.csv`,
      header: ['from', 'to', filter.groupBy, 'name', 'ticks'],
      rows: exportRows(db, filter, range, now),
      tenantId: actor.tenantId,
    });
  },
});

const getActivity = route({
  name: 'getActivity',
  tag: 'Usage',
  summary: "Read how devices' time was spent: leased, idle or asleep",
  method: 'get',
  path: '/activity',
  permission: 'fleet.read',
  query: activityQuery,
  answer: activity,
  handle: async ({ db, query, now }) => ({
    ...(await readActivity(db, query, now)),
    keptFrom: await cutIn(db, query),
  }),
});

export const usageRoutes = [getUsage, exportUsage, getActivity];
