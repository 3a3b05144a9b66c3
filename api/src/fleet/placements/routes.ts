import { pageOf } from '@sublet/schemas/http/common';
import { bulkResult, type DeviceSelection } from '@sublet/schemas/http/devices';
import {
  bulkPlacementChange,
  newPlacement,
  placement,
  placementId,
  placementQuery,
} from '@sublet/schemas/http/placements';
import { sql } from 'kysely';
import { z } from 'zod';
import type { Database } from '../../platform/database.ts';
import { conflict } from '../../platform/http/problem.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { isAnyOf, unknownReference } from '../../platform/queries.ts';
import { idsOf, lockDevices } from '../devices/locks.ts';
import { changeToDevices, lockSelection } from '../devices/selection.ts';
import { endPlacements } from './end.ts';
import { placeTask } from './place.ts';
import { getPlacement, listPlacements } from './read.ts';

const tag = 'Placements';

interface BulkRequest {
  task: string;
  devices: DeviceSelection;
  since?: Date;
}

async function placeOnSelection(db: Database, { task, devices, since }: BulkRequest, now: Date) {
  const request = { task, since, field: 'devices', lockDevices: () => lockSelection(db, devices) };
  const { selected, placed } = await placeTask(db, request, now);
  return { selected, changed: placed.map(({ device }) => device) };
}

async function removeFromSelection(db: Database, { task, devices }: BulkRequest, now: Date) {
  const known = await db.selectFrom('tasks').select('id').where('id', '=', task).executeTakeFirst();
  if (!known) throw unknownReference('task', task);

  const ids = idsOf(await lockSelection(db, devices));
  const changed = await endPlacements(
    db,
    sql`task_id = ${task} AND ${isAnyOf('device_id', ids)}`,
    now,
  );
  return { selected: ids.length, changed };
}

export const placementRoutes: Route[] = [
  route({
    name: 'listPlacements',
    tag,
    summary: 'List placements, newest first',
    method: 'get',
    path: '/placements',
    permission: 'tasks.read',
    query: placementQuery,
    answer: pageOf(placement),
    handle: ({ db, actor, query }) => listPlacements(db, actor.tenantId, query),
  }),

  changeRoute({
    name: 'createPlacement',
    tag,
    summary: 'Place a task on a device',
    method: 'post',
    path: '/placements',
    permission: 'tasks.write',
    body: newPlacement,
    status: 201,
    answer: placement,
    action: 'placement.create',
    announces: ['fleet', 'devices'],
    async handle({ db, actor, body: { task, device, since }, now }) {
      const request = {
        task,
        since,
        field: 'device',
        lockDevices: () => lockDevices(db, [device]),
      };
      const { selected, placed } = await placeTask(db, request, now);
      if (selected === 0) throw unknownReference('device', device);
      if (!placed[0]) throw conflict('task', `"${task}" is already placed on "${device}"`);

      const answer = await getPlacement(db, actor.tenantId, placed[0].id);
      return {
        subject: { type: 'device', id: device },
        details: { task, since: answer.since },
        answer,
      };
    },
  }),

  changeRoute({
    name: 'endPlacement',
    tag,
    summary: 'End a placement now',
    description: 'One that has already ended stays as it is.',
    method: 'post',
    path: '/placements/{id}/end',
    permission: 'tasks.write',
    params: z.object({ id: placementId }),
    answer: placement,
    action: 'placement.end',
    announces: ['fleet', 'devices'],
    async handle({ db, actor, params, now }) {
      await endPlacements(db, sql`placements.id = ${params.id}`, now);
      const answer = await getPlacement(db, actor.tenantId, params.id);
      const { device, task, until } = answer;
      return { subject: { type: 'device', id: device }, details: { task, until }, answer };
    },
  }),

  changeRoute({
    name: 'changePlacements',
    tag,
    summary: 'Place a task on many devices, or remove it from them',
    description: 'All or nothing. Devices that are already as asked are left alone.',
    method: 'post',
    path: '/placements/bulk',
    permission: 'tasks.write',
    body: bulkPlacementChange,
    answer: bulkResult,
    action: 'placement.bulk',
    announces: ['fleet', 'devices'],
    async handle({ db, body, now }) {
      const apply = body.action === 'place' ? placeOnSelection : removeFromSelection;
      const { selected, changed } = await apply(db, body, now);
      const { devices, ...details } = body;
      return {
        ...changeToDevices(changed, { ...details, filter: devices.filter }),
        answer: { selected, changed: changed.length },
      };
    },
  }),
];
