import { pageOf } from '@sublet/schemas/http/common';
import {
  idAndMonth,
  newPlan,
  plan,
  planChange,
  planDetail,
  planQuery,
  planVersion,
} from '@sublet/schemas/http/plans';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { changePlan, createPlan, deletePlan, deleteVersion, putVersion } from './change.ts';
import { getPlan, listPlans } from './read.ts';

const tag = 'Plans';

export const planRoutes: Route[] = [
  route({
    name: 'listPlans',
    tag,
    summary: 'List plans',
    description: 'A tenant sees its own plans, and those offered in its currency.',
    method: 'get',
    path: '/plans',
    permission: 'prices.read',
    query: planQuery,
    answer: pageOf(plan),
    handle: ({ db, actor, query, now }) => listPlans(db, actor.tenantId, query, now),
  }),

  route({
    name: 'getPlan',
    tag,
    summary: 'Read a plan with its versions',
    method: 'get',
    path: '/plans/{id}',
    permission: 'prices.read',
    params: idParams,
    answer: planDetail,
    handle: ({ db, actor, params, now }) => getPlan(db, actor.tenantId, params.id, now),
  }),

  changeRoute({
    name: 'createPlan',
    tag,
    summary: 'Create a plan with its first version',
    method: 'post',
    path: '/plans',
    permission: 'prices.write',
    body: newPlan,
    status: 201,
    answer: planDetail,
    action: 'plan.create',
    announces: ['billing'],
    async handle({ db, actor, body, now }) {
      const { id, ...details } = body;
      await createPlan(db, body, now);
      const answer = await getPlan(db, actor.tenantId, id, now);
      return { subject: { type: 'plan', id }, details, answer };
    },
  }),

  changeRoute({
    name: 'updatePlan',
    tag,
    summary: 'Rename a plan, or change whether it is offered',
    method: 'patch',
    path: '/plans/{id}',
    permission: 'prices.write',
    params: idParams,
    body: planChange,
    answer: planDetail,
    action: 'plan.update',
    announces: ['billing'],
    async handle({ db, actor, params: { id }, body, now }) {
      await changePlan(db, id, body);
      const answer = await getPlan(db, actor.tenantId, id, now);
      return { subject: { type: 'plan', id }, details: body, answer };
    },
  }),

  changeRoute({
    name: 'deletePlan',
    tag,
    summary: 'Delete a plan that no tenant or invoice refers to',
    method: 'delete',
    path: '/plans/{id}',
    permission: 'prices.write',
    params: idParams,
    action: 'plan.delete',
    announces: ['billing'],
    async handle({ db, params: { id } }) {
      await deletePlan(db, id);
      return { subject: { type: 'plan', id } };
    },
  }),

  changeRoute({
    name: 'putPlanVersion',
    tag,
    summary: 'Add or replace the version that begins in a month',
    method: 'put',
    path: '/plans/{id}/versions/{month}',
    permission: 'prices.write',
    params: idAndMonth,
    body: planVersion,
    answer: planDetail,
    action: 'plan.set_version',
    announces: ['billing'],
    async handle({ db, actor, params: { id, month }, body: { terms }, now }) {
      await putVersion(db, id, month, terms);
      const answer = await getPlan(db, actor.tenantId, id, now);
      return { subject: { type: 'plan', id }, details: { month, terms }, answer };
    },
  }),

  changeRoute({
    name: 'deletePlanVersion',
    tag,
    summary: 'Remove the version that begins in a month',
    method: 'delete',
    path: '/plans/{id}/versions/{month}',
    permission: 'prices.write',
    params: idAndMonth,
    action: 'plan.remove_version',
    announces: ['billing'],
    async handle({ db, params: { id, month } }) {
      const terms = await deleteVersion(db, id, month);
      return { subject: { type: 'plan', id }, details: { month, terms } };
    },
  }),
];
