import {
  messageWebhook,
  messageWebhookIfAny,
  messageWebhookWithSecret,
  newMessageWebhook,
} from '@sublet/schemas/http/messages';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { deleteWebhook, findWebhook, retryWebhook, setWebhook } from './endpoint.ts';

const shared = { tag: 'Messages', permission: 'messages.own', params: idParams } as const;

export const messageWebhookRoutes: Route[] = [
  route({
    ...shared,
    name: 'getMessageWebhook',
    summary: "Read where a task's messages are sent, and how that is going",
    method: 'get',
    path: '/tasks/{id}/message-webhook',
    answer: messageWebhookIfAny,
    handle: async ({ db, actor, params }) => ({
      webhook: await findWebhook(db, actor.tenantId, params.id),
    }),
  }),

  changeRoute({
    ...shared,
    name: 'setMessageWebhook',
    summary: "Send a task's messages to an endpoint, and get a new signing secret",
    method: 'put',
    path: '/tasks/{id}/message-webhook',
    body: newMessageWebhook,
    answer: messageWebhookWithSecret,
    action: 'message_webhook.set',
    announces: [],
    handle: async ({ db, actor, params: { id }, body: { url }, services, now }) => ({
      subject: { type: 'task', id },
      // The rest of a URL often holds a token.
      details: { origin: new URL(url).origin },
      answer: await setWebhook(db, actor.tenantId, id, { url, services, now }),
    }),
  }),

  changeRoute({
    ...shared,
    name: 'retryMessageWebhook',
    summary: 'Try a failing endpoint again now',
    method: 'post',
    path: '/tasks/{id}/message-webhook/retry',
    answer: messageWebhook,
    action: 'message_webhook.retry',
    announces: [],
    handle: async ({ db, actor, params: { id }, now }) => ({
      subject: { type: 'task', id },
      answer: await retryWebhook(db, actor.tenantId, id, now),
    }),
  }),

  changeRoute({
    ...shared,
    name: 'deleteMessageWebhook',
    summary: "Stop sending a task's messages",
    method: 'delete',
    path: '/tasks/{id}/message-webhook',
    action: 'message_webhook.delete',
    announces: [],
    async handle({ db, actor, params: { id } }) {
      await deleteWebhook(db, actor.tenantId, id);
      return { subject: { type: 'task', id } };
    },
  }),
];
