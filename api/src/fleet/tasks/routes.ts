import { pageOf } from '@sublet/schemas/http/common';
import { newTask, task, taskQuery } from '@sublet/schemas/http/tasks';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { archiveTask, createTask } from './change.ts';
import { getTask, listTasks } from './read.ts';

const tag = 'Tasks';

export const taskRoutes: Route[] = [
  route({
    name: 'listTasks',
    tag,
    summary: 'List tasks',
    method: 'get',
    path: '/tasks',
    permission: 'tasks.read',
    query: taskQuery,
    answer: pageOf(task),
    handle: ({ db, actor, query }) => listTasks(db, actor.tenantId, query),
  }),

  route({
    name: 'getTask',
    tag,
    summary: 'Read a task',
    method: 'get',
    path: '/tasks/{id}',
    permission: 'tasks.read',
    params: idParams,
    answer: task,
    handle: ({ db, actor, params }) => getTask(db, actor.tenantId, params.id),
  }),

  changeRoute({
    name: 'createTask',
    tag,
    summary: 'Create a task',
    method: 'post',
    path: '/tasks',
    permission: 'tasks.write',
    body: newTask,
    status: 201,
    answer: task,
    action: 'task.create',
    announces: ['fleet'],
    async handle({ db, actor, body, now }) {
      const { id, ...details } = body;
      await createTask(db, body, now);
      const answer = await getTask(db, actor.tenantId, id);
      return { subject: { type: 'task', id }, details, answer };
    },
  }),

  changeRoute({
    name: 'archiveTask',
    tag,
    summary: 'Archive a task, end its placements and delete its secrets',
    method: 'post',
    path: '/tasks/{id}/archive',
    permission: 'tasks.write',
    params: idParams,
    answer: task,
    action: 'task.archive',
    announces: ['fleet', 'devices'],
    async handle({ db, actor, params: { id }, now }) {
      const endedPlacements = await archiveTask(db, id, now);
      const answer = await getTask(db, actor.tenantId, id);
      return { subject: { type: 'task', id }, details: { endedPlacements }, answer };
    },
  }),

  changeRoute({
    name: 'restoreTask',
    tag,
    summary: 'Restore an archived task, without its placements',
    method: 'post',
    path: '/tasks/{id}/restore',
    permission: 'tasks.write',
    params: idParams,
    answer: task,
    action: 'task.restore',
    announces: ['fleet'],
    async handle({ db, actor, params: { id } }) {
      await db.updateTable('tasks').set({ archived_at: null }).where('id', '=', id).execute();
      return { subject: { type: 'task', id }, answer: await getTask(db, actor.tenantId, id) };
    },
  }),
];
