import { HOUR_MS } from '@sublet/schemas/durations';
import {
  automaticBan,
  automaticBanQuery,
  type Ban,
  ban,
  banClearing,
  banDevice,
  banDevicesQuery,
  banParams,
  banPreview,
  banPreviewRequest,
  banQuery,
  crashGroup,
  crashQuery,
  newBan,
} from '@sublet/schemas/http/bans';
import { pageOf } from '@sublet/schemas/http/common';
import { id as idSchema } from '@sublet/schemas/ids';
import { sql } from 'kysely';
import { z } from 'zod';
import { changeToDevices } from '../../fleet/devices/selection.ts';
import { readCursor, toPage } from '../../platform/http/paging.ts';
import { Problem } from '../../platform/http/problem.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { clearAutomaticBans, listAutomaticBans, readCrashGroups } from './automatic.ts';
import { createBan, liftBan } from './change.ts';
import { getBan, isUnconfirmed, listBans, targetsWithPresence } from './read.ts';
import { lockScope, placementsOf } from './scope.ts';

const tag = 'Bans';

/** A ban on one device goes on that device's timeline. */
function auditedAs(answer: Ban) {
  const { id, device, tenant, task, reason, expiresAt, devices } = answer;
  const subject = device === null ? { type: 'ban', id } : { type: 'device', id: device };
  return { subject, details: { ban: id, tenant, task, reason, expiresAt, devices }, answer };
}

export const banRoutes: Route[] = [
  route({
    name: 'listBans',
    tag,
    summary: 'List bans, newest first',
    method: 'get',
    path: '/bans',
    permission: 'tasks.read',
    query: banQuery,
    answer: pageOf(ban),
    handle: ({ db, actor, query }) => listBans(db, actor.tenantId, query),
  }),

  route({
    name: 'getBan',
    tag,
    summary: 'Read a ban, and whether its devices have confirmed it',
    method: 'get',
    path: '/bans/{id}',
    permission: 'tasks.read',
    params: banParams,
    answer: ban,
    handle: ({ db, actor, params }) => getBan(db, actor.tenantId, params.id),
  }),

  route({
    name: 'listBanDevices',
    tag,
    summary: "List a ban's devices, and which have yet to confirm",
    method: 'get',
    path: '/bans/{id}/devices',
    permission: 'tasks.read',
    params: banParams,
    query: banDevicesQuery,
    answer: pageOf(banDevice),
    async handle({ db, actor, params, query }) {
      await getBan(db, actor.tenantId, params.id);
      const pending = sql<boolean>`bool_or(${isUnconfirmed})`;
      const rows = await targetsWithPresence(db)
        .select(['devices.id as device', 'presence', pending.as('pending')])
        .where('ban_id', '=', params.id)
        .where('devices.id', '>', readCursor(query.cursor, idSchema) ?? '')
        .groupBy(['devices.id', 'presence'])
        .$if(query.pending !== undefined, (all) => all.having(pending, '=', query.pending === true))
        .orderBy('devices.id')
        .limit(query.limit + 1)
        .execute();
      return toPage(rows, query.limit, { keyOf: (row) => row.device, present: (row) => row });
    },
  }),

  route({
    name: 'previewBan',
    tag,
    summary: 'Count what a ban would stop',
    method: 'post',
    path: '/bans/preview',
    permission: 'fleet.write',
    body: banPreviewRequest,
    answer: banPreview,
    handle: ({ db, body }) =>
      db.transaction().execute(async (trx) => {
        const { subject, deviceIds } = await lockScope(trx, body);
        return trx
          .selectFrom('placements')
          .select(sql<number>`count(DISTINCT device_id)::int`.as('devices'))
          .select(sql<number>`count(DISTINCT task_id)::int`.as('tasks'))
          .where('until', 'is', null)
          .where(placementsOf(subject))
          .where(isAnyOf('device_id', deviceIds))
          .executeTakeFirstOrThrow();
      }),
  }),

  changeRoute({
    name: 'createBan',
    tag,
    summary: 'Ban a task or a tenant, on some devices or on all',
    method: 'post',
    path: '/bans',
    permission: 'fleet.write',
    body: newBan,
    status: 201,
    answer: ban,
    action: 'ban.create',
    announces: ['control', 'devices'],
    async handle({ db, actor, body, now }) {
      const id = await createBan(db, { ...body, cause: 'operator', by: actor.label }, now);
      return auditedAs(await getBan(db, null, id));
    },
  }),

  changeRoute({
    name: 'liftBan',
    tag,
    summary: 'Lift a ban',
    description: 'Other bans on the same task stay. One that is lifted already stays as it is.',
    method: 'post',
    path: '/bans/{id}/lift',
    permission: 'fleet.write',
    params: banParams,
    answer: ban,
    action: 'ban.lift',
    announces: ['control', 'devices'],
    async handle({ db, actor, params: { id }, now }) {
      if ((await getBan(db, null, id)).cause === 'budget') {
        throw new Problem(409, "This ban ends when the tenant's budget rises, or with the month.");
      }
      await liftBan(db, id, actor.label, now);
      return auditedAs(await getBan(db, null, id));
    },
  }),

  route({
    name: 'listAutomaticBans',
    tag,
    summary: 'List the bans that devices imposed by themselves',
    method: 'get',
    path: '/automatic-bans',
    permission: 'tasks.read',
    query: automaticBanQuery,
    answer: pageOf(automaticBan),
    handle: ({ db, actor, query }) => listAutomaticBans(db, actor.tenantId, query),
  }),

  changeRoute({
    name: 'clearAutomaticBans',
    tag,
    summary: "Clear a task's automatic ban, on one device or on all",
    method: 'post',
    path: '/automatic-bans/clear',
    permission: 'fleet.write',
    body: banClearing,
    answer: z.object({ devices: z.int() }),
    action: 'ban.clear_automatic',
    announces: ['control', 'devices'],
    async handle({ db, body }) {
      const ids = await clearAutomaticBans(db, body);
      return { ...changeToDevices(ids, { task: body.task }), answer: { devices: ids.length } };
    },
  }),

  route({
    name: 'listCrashes',
    tag,
    summary: 'Count recent crashes across the fleet, by task and program',
    method: 'get',
    path: '/crashes',
    permission: 'tasks.read',
    query: crashQuery,
    answer: z.object({ items: z.array(crashGroup) }),
    async handle({ db, actor, query, now }) {
      const since = new Date(now.getTime() - query.hours * HOUR_MS);
      return { items: await readCrashGroups(db, actor.tenantId, since) };
    },
  }),
];
