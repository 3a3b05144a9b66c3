import { pageOf } from '@sublet/schemas/http/common';
import { task, taskChange } from '@sublet/schemas/http/tasks';
import { changePreview, newTier, tier, tierSettings } from '@sublet/schemas/http/tiers';
import { getTask } from '../../fleet/tasks/read.ts';
import { inSnapshot } from '../../platform/database.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { assessTierEdit, createTier, editTier } from './change.ts';
import { assessTaskChange, changeTaskWithNotice } from './move.ts';
import { getTier, listTiers } from './read.ts';

const tag = 'Tiers';
const NOTIFIES = 'Tenants who may pay more are mailed, and their bills note it.';

export const tierRoutes: Route[] = [
  route({
    name: 'listTiers',
    tag,
    summary: 'List tiers, with their prices',
    method: 'get',
    path: '/tiers',
    permission: 'tasks.read',
    answer: pageOf(tier),
    async handle({ db, actor, now }) {
      return { items: await listTiers(db, actor.tenantId, now), nextCursor: null };
    },
  }),

  changeRoute({
    name: 'createTier',
    tag,
    summary: 'Create a tier',
    description: "A task in it can be placed once its tenant's plan has a price for it.",
    method: 'post',
    path: '/tiers',
    permission: 'fleet.write',
    body: newTier,
    status: 201,
    answer: tier,
    action: 'tier.create',
    announces: ['fleet'],
    async handle({ db, body: { id, ...settings }, now }) {
      await createTier(db, id, settings);
      const answer = await getTier(db, id, now);
      return { subject: { type: 'tier', id }, details: settings, answer };
    },
  }),

  route({
    name: 'previewTier',
    tag,
    summary: 'See the CPU shares and bills that editing a tier would change',
    method: 'post',
    path: '/tiers/{id}/preview',
    permission: 'fleet.write',
    params: idParams,
    body: tierSettings,
    answer: changePreview,
    handle: ({ db, params, body, now }) =>
      inSnapshot(db, (snapshot) => assessTierEdit(snapshot, params.id, body, now)),
  }),

  changeRoute({
    name: 'updateTier',
    tag,
    summary: "Replace a tier's name and scheduling",
    description: NOTIFIES,
    method: 'put',
    path: '/tiers/{id}',
    permission: 'fleet.write',
    params: idParams,
    body: tierSettings,
    answer: tier,
    action: 'tier.update',
    announces: ['fleet', 'devices'],
    async handle({ db, actor, params: { id }, body, now }) {
      const outcome = await editTier(db, { id, settings: body, by: actor.label }, now);
      const answer = await getTier(db, id, now);
      return { subject: { type: 'tier', id }, details: { ...body, ...outcome }, answer };
    },
  }),

  route({
    name: 'previewTask',
    tag: 'Tasks',
    summary: "See the CPU shares and bills that a task's new tier or sizes would change",
    method: 'post',
    path: '/tasks/{id}/preview',
    permission: 'tasks.write',
    params: idParams,
    body: taskChange,
    answer: changePreview,
    handle: ({ db, params, body, now }) =>
      inSnapshot(db, (snapshot) => assessTaskChange(snapshot, params.id, body, now)),
  }),

  changeRoute({
    name: 'updateTask',
    tag: 'Tasks',
    summary: "Change a task's tier or sizes",
    description: NOTIFIES,
    method: 'patch',
    path: '/tasks/{id}',
    permission: 'tasks.write',
    params: idParams,
    body: taskChange,
    answer: task,
    action: 'task.update',
    announces: ['fleet', 'devices'],
    async handle({ db, actor, params: { id }, body, now }) {
      const request = { task: id, change: body, by: actor.label };
      const outcome = await changeTaskWithNotice(db, request, now);
      const answer = await getTask(db, actor.tenantId, id);
      return { subject: { type: 'task', id }, details: { ...body, ...outcome }, answer };
    },
  }),
];
