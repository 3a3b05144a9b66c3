import { MINUTE_MS } from '@sublet/schemas/durations';
import {
  alert,
  alertParams,
  alertQuery,
  alertRecipients,
  alertSettings,
  alertSilence,
} from '@sublet/schemas/http/alerts';
import { pageOf } from '@sublet/schemas/http/common';
import type { Database } from '../platform/database.ts';
import { notFound, Problem } from '../platform/http/problem.ts';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import type { Services } from '../platform/services.ts';
import { listAlerts, openedAlerts, presentAlert, readRecipients } from './read.ts';
import type { Spell } from './rules/lifecycle.ts';

const tag = 'Alerts';

async function changeAlert(db: Database, id: string, change: Partial<Spell>, now: Date) {
  const row = await openedAlerts(db).where('id', '=', id).forUpdate().executeTakeFirst();
  if (!row) throw notFound('alert', id);
  if (row.resolved_at) throw new Problem(409, 'This alert has resolved itself.');

  await db.updateTable('alerts').set(change).where('id', '=', id).execute();
  const answer = presentAlert({ ...row, ...change }, now);
  const details = { title: answer.title, silencedUntil: answer.silencedUntil };
  return { subject: { type: 'alert', id: row.id }, details, answer };
}

async function readSettings(db: Database, { config }: Services) {
  return { recipients: await readRecipients(db), hasMailServer: config.smtp !== undefined };
}

export const alertRoutes: Route[] = [
  route({
    name: 'listAlerts',
    tag,
    summary: 'List alerts, newest first',
    method: 'get',
    path: '/alerts',
    permission: 'fleet.read',
    query: alertQuery,
    answer: pageOf(alert),
    handle: ({ db, query, now }) => listAlerts(db, query, now),
  }),

  changeRoute({
    name: 'acknowledgeAlert',
    tag,
    summary: 'Say that someone is seeing to an alert',
    description: 'The acknowledgement is dropped if the alert grows much worse.',
    method: 'post',
    path: '/alerts/{id}/acknowledge',
    permission: 'fleet.write',
    params: alertParams,
    answer: alert,
    action: 'alert.acknowledge',
    announces: ['alerts'],
    handle: ({ db, params, actor, now }) =>
      changeAlert(db, params.id, { acknowledged_at: now, acknowledged_by: actor.label }, now),
  }),

  changeRoute({
    name: 'silenceAlert',
    tag,
    summary: 'Silence an alert for a time',
    description: 'The silence also covers the same condition if it resolves and comes back.',
    method: 'put',
    path: '/alerts/{id}/silence',
    permission: 'fleet.write',
    params: alertParams,
    body: alertSilence,
    answer: alert,
    action: 'alert.silence',
    announces: ['alerts'],
    handle({ db, params, body, now }) {
      const until = new Date(now.getTime() + body.minutes * MINUTE_MS);
      return changeAlert(db, params.id, { silenced_until: until }, now);
    },
  }),

  changeRoute({
    name: 'unsilenceAlert',
    tag,
    summary: "End an alert's silence",
    method: 'delete',
    path: '/alerts/{id}/silence',
    permission: 'fleet.write',
    params: alertParams,
    answer: alert,
    action: 'alert.unsilence',
    announces: ['alerts'],
    handle: ({ db, params, now }) => changeAlert(db, params.id, { silenced_until: null }, now),
  }),

  route({
    name: 'getAlertSettings',
    tag,
    summary: 'Read who is mailed about alerts',
    method: 'get',
    path: '/alert-settings',
    permission: 'fleet.read',
    answer: alertSettings,
    handle: ({ db, services }) => readSettings(db, services),
  }),

  changeRoute({
    name: 'setAlertSettings',
    tag,
    summary: 'Set who is mailed about alerts',
    method: 'put',
    path: '/alert-settings',
    permission: 'fleet.write',
    body: alertRecipients,
    answer: alertSettings,
    action: 'alert.set_recipients',
    announces: ['alerts'],
    async handle({ db, body, services }) {
      const details = { recipients: [...new Set(body.recipients)] };
      await db.updateTable('alert_settings').set(details).execute();
      return {
        subject: { type: 'alert_settings' },
        details,
        answer: await readSettings(db, services),
      };
    },
  }),
];
