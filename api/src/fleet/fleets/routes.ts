import { pageOf, pageQuery } from '@sublet/schemas/http/common';
import { fleet, fleetChange, newFleet } from '@sublet/schemas/http/fleets';
import { conflict } from '../../platform/http/problem.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { deleteFleet, getFleet, listFleets } from './fleets.ts';

const tag = 'Fleets';

export const fleetListRoutes: Route[] = [
  route({
    name: 'listFleets',
    tag,
    summary: 'List fleets',
    method: 'get',
    path: '/fleets',
    permission: 'fleet.read',
    query: pageQuery,
    answer: pageOf(fleet),
    handle: ({ db, query }) => listFleets(db, query),
  }),

  changeRoute({
    name: 'createFleet',
    tag,
    summary: 'Create a fleet',
    method: 'post',
    path: '/fleets',
    permission: 'fleet.write',
    body: newFleet,
    status: 201,
    answer: fleet,
    action: 'fleet.create',
    announces: ['fleet'],
    async handle({ db, body }) {
      const { id, ...details } = body;
      const created = await db
        .insertInto('fleets')
        .values(body)
        .onConflict((taken) => taken.doNothing())
        .returning('id')
        .executeTakeFirst();
      if (!created) throw conflict('id', `there is already a fleet "${id}"`);
      return { subject: { type: 'fleet', id }, details, answer: await getFleet(db, id) };
    },
  }),

  changeRoute({
    name: 'updateFleet',
    tag,
    summary: "Change a fleet's name or chip",
    method: 'patch',
    path: '/fleets/{id}',
    permission: 'fleet.write',
    params: idParams,
    body: fleetChange,
    answer: fleet,
    action: 'fleet.update',
    announces: ['fleet'],
    async handle({ db, params: { id }, body }) {
      await db.updateTable('fleets').set(body).where('id', '=', id).execute();
      return { subject: { type: 'fleet', id }, details: body, answer: await getFleet(db, id) };
    },
  }),

  changeRoute({
    name: 'deleteFleet',
    tag,
    summary: 'Delete a fleet that has no devices and no history',
    method: 'delete',
    path: '/fleets/{id}',
    permission: 'fleet.write',
    params: idParams,
    action: 'fleet.delete',
    announces: ['fleet'],
    async handle({ db, params: { id } }) {
      await deleteFleet(db, id);
      return { subject: { type: 'fleet', id } };
    },
  }),
];
