import { idAndMonth, planChoice, tenantPlans } from '@sublet/schemas/http/plans';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { choosePlan, getTenantPlans } from './tenant-plans.ts';

const tag = 'Plans';

export const tenantPlanRoutes: Route[] = [
  route({
    name: 'getTenantPlans',
    tag,
    summary: 'List the plans that a tenant was, is and will be on',
    method: 'get',
    path: '/tenants/{id}/plans',
    permission: 'prices.read',
    params: idParams,
    answer: tenantPlans,
    handle: ({ db, actor, params, now }) => getTenantPlans(db, actor.tenantId, params.id, now),
  }),

  changeRoute({
    name: 'putTenantPlan',
    tag,
    summary: 'Put a tenant on a plan from a month on',
    method: 'put',
    path: '/tenants/{id}/plans/{month}',
    permission: 'prices.write',
    params: idAndMonth,
    body: planChoice,
    answer: tenantPlans,
    action: 'tenant.set_plan',
    announces: ['billing'],
    async handle({ db, actor, params: { id, month }, body: { plan }, now }) {
      await choosePlan(db, id, month, plan);
      const answer = await getTenantPlans(db, actor.tenantId, id, now);
      return { subject: { type: 'tenant', id }, details: { month, plan }, answer };
    },
  }),
];
