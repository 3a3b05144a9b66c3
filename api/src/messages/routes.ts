import { pageOf } from '@sublet/schemas/http/common';
import {
  messageQuery,
  messageQuota,
  messageQuotaChange,
  messageSeries,
  messageTopic,
  seriesQuery,
  taskMessage,
} from '@sublet/schemas/http/messages';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import { idParams } from '../platform/queries.ts';
import { readQuota, setQuota } from './quota.ts';
import { listMessages, listTopics, MESSAGES_SEARCHED_FOR_TOPICS } from './read.ts';
import { MAX_POINTS, readSeries } from './series.ts';
import { messageWebhookRoutes } from './webhook/routes.ts';

const shared = { tag: 'Messages', params: idParams } as const;

export const messageRoutes: Route[] = [
  route({
    ...shared,
    name: 'listMessages',
    summary: "List a task's messages and log lines, the last to arrive first",
    method: 'get',
    path: '/tasks/{id}/messages',
    permission: 'messages.own',
    query: messageQuery,
    answer: pageOf(taskMessage),
    handle: ({ db, actor, params, query }) => listMessages(db, actor.tenantId, params.id, query),
  }),

  route({
    ...shared,
    name: 'listMessageTopics',
    summary: "List a task's topics, with their numeric fields",
    description: `As found in its newest ${MESSAGES_SEARCHED_FOR_TOPICS} messages.`,
    method: 'get',
    path: '/tasks/{id}/messages/topics',
    permission: 'messages.own',
    answer: pageOf(messageTopic),
    handle: async ({ db, actor, params }) => ({
      items: await listTopics(db, actor.tenantId, params.id),
      nextCursor: null,
    }),
  }),

  route({
    ...shared,
    name: 'getMessageSeries',
    summary: 'Read a numeric field over time',
    description: `At most ${MAX_POINTS} points, from the first matching value to the last.`,
    method: 'get',
    path: '/tasks/{id}/messages/series',
    permission: 'messages.own',
    query: seriesQuery,
    answer: messageSeries,
    handle: ({ db, actor, params, query }) => readSeries(db, actor.tenantId, params.id, query),
  }),

  route({
    ...shared,
    name: 'getMessageQuota',
    summary: "Read a task's quota for messages, its use, and what was dropped",
    method: 'get',
    path: '/tasks/{id}/message-quota',
    permission: 'tasks.read',
    answer: messageQuota,
    handle: ({ db, actor, params, now }) => readQuota(db, actor.tenantId, params.id, now),
  }),

  changeRoute({
    ...shared,
    name: 'setMessageQuota',
    summary: "Set a task's quota for messages",
    method: 'put',
    path: '/tasks/{id}/message-quota',
    permission: 'tasks.write',
    body: messageQuotaChange,
    answer: messageQuota,
    action: 'task.set_message_quota',
    announces: ['fleet'],
    async handle({ db, actor, params: { id }, body, now }) {
      const before = await setQuota(db, id, body.bytesPerHour);
      return {
        subject: { type: 'task', id },
        details: { before, after: body.bytesPerHour },
        answer: await readQuota(db, actor.tenantId, id, now),
      };
    },
  }),

  ...messageWebhookRoutes,
];
