import { pageOf } from '@sublet/schemas/http/common';
import { newTenant, tenant, tenantChange, tenantQuery } from '@sublet/schemas/http/tenants';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { archiveTenant, createTenant, getTenant, listTenants, restoreTenant } from './tenants.ts';

const tag = 'Tenants';

export const tenantRoutes: Route[] = [
  route({
    name: 'listTenants',
    tag,
    summary: 'List tenants',
    method: 'get',
    path: '/tenants',
    permission: 'tenants.read',
    query: tenantQuery,
    answer: pageOf(tenant),
    handle: ({ db, actor, query }) => listTenants(db, actor.tenantId, query),
  }),

  route({
    name: 'getTenant',
    tag,
    summary: 'Read a tenant',
    method: 'get',
    path: '/tenants/{id}',
    permission: 'tenants.read',
    params: idParams,
    answer: tenant,
    handle: ({ db, actor, params }) => getTenant(db, actor.tenantId, params.id),
  }),

  changeRoute({
    name: 'createTenant',
    tag,
    summary: 'Create a tenant',
    method: 'post',
    path: '/tenants',
    permission: 'tenants.write',
    body: newTenant,
    status: 201,
    answer: tenant,
    action: 'tenant.create',
    announces: ['fleet'],
    async handle({ db, actor, body, now }) {
      const { id, ...details } = body;
      await createTenant(db, body, now);
      const answer = await getTenant(db, actor.tenantId, id);
      return { subject: { type: 'tenant', id }, details, answer };
    },
  }),

  changeRoute({
    name: 'updateTenant',
    tag,
    summary: 'Rename a tenant',
    method: 'patch',
    path: '/tenants/{id}',
    permission: 'tenants.write',
    params: idParams,
    body: tenantChange,
    answer: tenant,
    action: 'tenant.update',
    announces: ['fleet'],
    async handle({ db, actor, params: { id }, body }) {
      await db.updateTable('tenants').set(body).where('id', '=', id).execute();
      const answer = await getTenant(db, actor.tenantId, id);
      return { subject: { type: 'tenant', id }, details: body, answer };
    },
  }),

  changeRoute({
    name: 'archiveTenant',
    tag,
    summary: "Archive a tenant, and end its tasks' placements",
    method: 'post',
    path: '/tenants/{id}/archive',
    permission: 'tenants.write',
    params: idParams,
    answer: tenant,
    action: 'tenant.archive',
    announces: ['fleet', 'devices'],
    async handle({ db, actor, params: { id }, now }) {
      const endedPlacements = await archiveTenant(db, id, now);
      const answer = await getTenant(db, actor.tenantId, id);
      return { subject: { type: 'tenant', id }, details: { endedPlacements }, answer };
    },
  }),

  changeRoute({
    name: 'restoreTenant',
    tag,
    summary: 'Restore an archived tenant, without its placements',
    method: 'post',
    path: '/tenants/{id}/restore',
    permission: 'tenants.write',
    params: idParams,
    answer: tenant,
    action: 'tenant.restore',
    announces: ['fleet'],
    async handle({ db, actor, params: { id }, now }) {
      await restoreTenant(db, id, now);
      return { subject: { type: 'tenant', id }, answer: await getTenant(db, actor.tenantId, id) };
    },
  }),
];
