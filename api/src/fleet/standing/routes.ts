import { pageOf, pageQuery } from '@sublet/schemas/http/common';
import {
  newStandingPlacement,
  standingEnding,
  standingGap,
  standingParams,
  standingPlacement,
  standingQuery,
} from '@sublet/schemas/http/placing';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { createStandingPlacement, endStandingPlacement } from './change.ts';
import { getStandingPlacement, listGaps, listStandingPlacements } from './read.ts';

const tag = 'Placements';

// Staff alone read these: why a task does not fit tells what other tenants use.
export const standingRoutes: Route[] = [
  route({
    name: 'listStandingPlacements',
    tag,
    summary: 'List standing placements, newest first',
    method: 'get',
    path: '/standing-placements',
    permission: 'fleet.read',
    query: standingQuery,
    answer: pageOf(standingPlacement),
    handle: ({ db, query }) => listStandingPlacements(db, query),
  }),

  route({
    name: 'getStandingPlacement',
    tag,
    summary: 'Read a standing placement',
    method: 'get',
    path: '/standing-placements/{id}',
    permission: 'fleet.read',
    params: standingParams,
    answer: standingPlacement,
    handle: ({ db, params }) => getStandingPlacement(db, params.id),
  }),

  route({
    name: 'listStandingGaps',
    tag,
    summary: "List a standing placement's devices that lack its task, and why",
    method: 'get',
    path: '/standing-placements/{id}/gaps',
    permission: 'fleet.read',
    params: standingParams,
    query: pageQuery,
    answer: pageOf(standingGap),
    handle: ({ db, params, query }) => listGaps(db, params.id, query),
  }),

  changeRoute({
    name: 'createStandingPlacement',
    tag,
    summary: 'Place a task on a fleet or a tag, and on devices that join it later',
    description: 'All or nothing for the devices that match now.',
    method: 'post',
    path: '/standing-placements',
    permission: 'tasks.write',
    body: newStandingPlacement,
    status: 201,
    answer: standingPlacement,
    action: 'standing_placement.create',
    announces: ['fleet', 'devices'],
    async handle({ db, actor, body, now }) {
      const { id, placed } = await createStandingPlacement(db, { ...body, by: actor.label }, now);
      const { task, ...target } = body;
      return {
        subject: { type: 'task', id: task },
        details: { standingPlacement: id, ...target, placed },
        answer: await getStandingPlacement(db, id),
      };
    },
  }),

  changeRoute({
    name: 'endStandingPlacement',
    tag,
    summary: 'End a standing placement',
    description: 'One that has already ended stays as it is, and so do its placements.',
    method: 'post',
    path: '/standing-placements/{id}/end',
    permission: 'tasks.write',
    params: standingParams,
    body: standingEnding,
    answer: standingPlacement,
    action: 'standing_placement.end',
    announces: ['fleet', 'devices'],
    async handle({ db, params: { id }, body, now }) {
      const ending = { id, withPlacements: body.endPlacements };
      const endedPlacements = await endStandingPlacement(db, ending, now);
      const answer = await getStandingPlacement(db, id);
      return {
        subject: { type: 'task', id: answer.task },
        details: { standingPlacement: id, endedPlacements },
        answer,
      };
    },
  }),
];
