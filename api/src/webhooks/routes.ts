import { pageOf, pageQuery } from '@sublet/schemas/http/common';
import {
  deliveryParams,
  newWebhook,
  type Webhook,
  webhook,
  webhookChange,
  webhookDelivery,
  webhookParams,
  webhookWithSecret,
} from '@sublet/schemas/http/webhooks';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import { listDeliveries, sendAgain, sendTest } from './deliveries.ts';
import {
  addWebhook,
  changeWebhook,
  deleteWebhook,
  listWebhooks,
  replaceSecret,
} from './endpoints.ts';

const shared = { tag: 'Webhooks', permission: 'webhooks.manage' } as const;

/** The rest of a URL often holds a token, so only its origin is recorded. */
function audited<Answer extends Webhook>(answer: Answer) {
  const { id, url, events, enabled } = answer;
  const details = { origin: new URL(url).origin, events, enabled };
  return { subject: { type: 'webhook', id }, details, answer };
}

export const webhookRoutes: Route[] = [
  route({
    ...shared,
    name: 'listWebhooks',
    summary: 'List webhook endpoints',
    method: 'get',
    path: '/webhooks',
    answer: pageOf(webhook),
    handle: async ({ db }) => ({ items: await listWebhooks(db), nextCursor: null }),
  }),

  changeRoute({
    ...shared,
    name: 'createWebhook',
    summary: 'Add an endpoint, and get its signing secret',
    method: 'post',
    path: '/webhooks',
    body: newWebhook,
    status: 201,
    answer: webhookWithSecret,
    action: 'webhook.create',
    announces: ['webhooks'],
    handle: async ({ db, body, services }) => audited(await addWebhook(db, body, services)),
  }),

  changeRoute({
    ...shared,
    name: 'changeWebhook',
    summary: 'Change, pause or resume an endpoint',
    method: 'patch',
    path: '/webhooks/{id}',
    params: webhookParams,
    body: webhookChange,
    answer: webhook,
    action: 'webhook.change',
    announces: ['webhooks'],
    handle: async ({ db, params, body, services }) =>
      audited(await changeWebhook(db, params.id, body, services.config)),
  }),

  changeRoute({
    ...shared,
    name: 'deleteWebhook',
    summary: 'Delete an endpoint with its deliveries',
    method: 'delete',
    path: '/webhooks/{id}',
    params: webhookParams,
    action: 'webhook.delete',
    announces: ['webhooks'],
    async handle({ db, params }) {
      const { subject, details } = audited(await deleteWebhook(db, params.id));
      return { subject, details };
    },
  }),

  changeRoute({
    ...shared,
    name: 'replaceWebhookSecret',
    summary: "Replace an endpoint's signing secret",
    method: 'post',
    path: '/webhooks/{id}/secret',
    params: webhookParams,
    answer: webhookWithSecret,
    action: 'webhook.replace_secret',
    announces: ['webhooks'],
    handle: async ({ db, params, services }) =>
      audited(await replaceSecret(db, params.id, services.authority.secrets)),
  }),

  changeRoute({
    ...shared,
    name: 'testWebhook',
    summary: 'Send a test event to an endpoint',
    method: 'post',
    path: '/webhooks/{id}/test',
    params: webhookParams,
    status: 202,
    answer: webhookDelivery,
    action: 'webhook.test',
    announces: ['webhooks'],
    handle: async ({ db, params: { id } }) => ({
      subject: { type: 'webhook', id },
      answer: await sendTest(db, id),
    }),
  }),

  route({
    ...shared,
    name: 'listWebhookDeliveries',
    summary: "List an endpoint's deliveries, newest first",
    method: 'get',
    path: '/webhooks/{id}/deliveries',
    params: webhookParams,
    query: pageQuery,
    answer: pageOf(webhookDelivery),
    handle: ({ db, params, query }) => listDeliveries(db, params.id, query),
  }),

  changeRoute({
    ...shared,
    name: 'resendWebhookDelivery',
    summary: 'Send a delivery again, under the same id',
    method: 'post',
    path: '/webhooks/{id}/deliveries/{delivery}/resend',
    params: deliveryParams,
    status: 202,
    answer: webhookDelivery,
    action: 'webhook.resend',
    announces: ['webhooks'],
    handle: async ({ db, params: { id, delivery }, now }) => ({
      subject: { type: 'webhook', id },
      details: { delivery },
      answer: await sendAgain(db, id, delivery, now),
    }),
  }),
];
