import { pageOf } from '@sublet/schemas/http/common';
import {
  approval,
  declining,
  fleetOffer,
  newRequest,
  requestPage,
  requestParams,
  requestQuery,
  type TenantRequest,
  tenantRequest,
} from '@sublet/schemas/http/requests';
import { getTask } from '../../fleet/tasks/read.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { makeRequest } from './ask.ts';
import { approveRequest, declineRequest, withdrawRequest } from './close.ts';
import { listOffers } from './offers.ts';
import { getRequest, listRequests } from './read.ts';

const tag = 'Requests';

function changeTo(answer: TenantRequest) {
  const { id, task, kind, target, devices, reason, placed } = answer;
  const details = { request: id, kind, target, devices, reason, placed };
  return { subject: { type: 'task', id: task }, details, answer };
}

export const requestRoutes: Route[] = [
  route({
    name: 'listOffers',
    tag,
    summary: 'List the fleets that are open to requests, with their room for a task',
    method: 'get',
    path: '/tasks/{id}/offers',
    permission: 'tasks.read',
    params: idParams,
    answer: pageOf(fleetOffer),
    async handle({ db, actor, params }) {
      const task = await getTask(db, actor.tenantId, params.id);
      return { items: await listOffers(db, task.id), nextCursor: null };
    },
  }),

  route({
    name: 'listRequests',
    tag,
    summary: "List tenants' requests, newest first",
    method: 'get',
    path: '/requests',
    permission: 'tasks.read',
    query: requestQuery,
    answer: requestPage,
    handle: ({ db, actor, query }) => listRequests(db, actor.tenantId, query),
  }),

  route({
    name: 'getRequest',
    tag,
    summary: 'Read a request',
    method: 'get',
    path: '/requests/{id}',
    permission: 'tasks.read',
    params: requestParams,
    answer: tenantRequest,
    handle: ({ db, actor, params }) => getRequest(db, actor.tenantId, params.id),
  }),

  changeRoute({
    name: 'createRequest',
    tag,
    summary: 'Ask for another tier for a task, or for a place on a fleet',
    method: 'post',
    path: '/requests',
    permission: 'requests.make',
    body: newRequest,
    status: 201,
    answer: tenantRequest,
    action: 'request.create',
    announces: ['control'],
    async handle({ db, actor, body, now }) {
      const id = await makeRequest(db, actor, body, now);
      return changeTo(await getRequest(db, actor.tenantId, id));
    },
  }),

  changeRoute({
    name: 'withdrawRequest',
    tag,
    summary: 'Withdraw an open request',
    method: 'post',
    path: '/requests/{id}/withdraw',
    permission: 'requests.make',
    params: requestParams,
    answer: tenantRequest,
    action: 'request.withdraw',
    announces: ['control'],
    handle: async ({ db, actor, params: { id }, now }) =>
      changeTo(await withdrawRequest(db, { id, actor, now })),
  }),

  changeRoute({
    name: 'approveRequest',
    tag,
    summary: 'Approve a request, carry it out and mail the tenant',
    description:
      'A whole fleet becomes a standing placement. With a number of devices, the task goes on those where it fits. A refusal leaves the request open.',
    method: 'post',
    path: '/requests/{id}/approve',
    permission: 'tasks.write',
    params: requestParams,
    body: approval,
    answer: tenantRequest,
    action: 'request.approve',
    announces: ['control', 'fleet', 'devices', 'billing'],
    handle: async ({ db, actor, params: { id }, body, now }) =>
      changeTo(await approveRequest(db, { id, actor, now }, body)),
  }),

  changeRoute({
    name: 'declineRequest',
    tag,
    summary: 'Decline a request, and mail the tenant the reason',
    method: 'post',
    path: '/requests/{id}/decline',
    permission: 'tasks.write',
    params: requestParams,
    body: declining,
    answer: tenantRequest,
    action: 'request.decline',
    announces: ['control'],
    handle: async ({ db, actor, params: { id }, body, now }) =>
      changeTo(await declineRequest(db, { id, actor, now }, body.reason)),
  }),
];
