import {
  closedMonth,
  drafts,
  draftsQuery,
  finalisation,
  finalised,
  monthClosing,
} from '@sublet/schemas/http/month-end';
import { changeRoute, route } from '../../platform/http/route.ts';
import { closeMonth } from './close.ts';
import { listDrafts } from './drafts.ts';
import { finalise } from './finalise.ts';

const tag = 'Invoices';

const getDrafts = route({
  name: 'listDrafts',
  tag,
  summary: "List a month's drafts with their warnings, and its invoices",
  method: 'get',
  path: '/drafts',
  permission: 'invoices.manage',
  query: draftsQuery,
  answer: drafts,
  handle: ({ db, query, now }) => listDrafts(db, query, now),
});

const finaliseOne = changeRoute({
  name: 'finaliseInvoice',
  tag,
  summary: "Finalise a tenant's draft for an ended month",
  description: 'If the month has an invoice that is not void, that one is the answer, with 200.',
  method: 'post',
  path: '/invoices',
  permission: 'invoices.manage',
  action: 'invoice.finalise',
  announces: ['billing'],
  body: finalisation,
  status: 201,
  answer: finalised,
  async handle({ db, body, now, response }) {
    const { invoice, isNew, change } = await finalise(db, body, now);
    if (!isNew) response.status(200);
    return { ...change, answer: invoice };
  },
});

const finaliseAll = route({
  name: 'closeMonth',
  tag,
  summary: 'Finalise every draft of an ended month',
  description: "One tenant's failure does not stop the others. Each invoice is audited by itself.",
  method: 'post',
  path: '/invoices/close-month',
  permission: 'invoices.manage',
  body: monthClosing,
  answer: closedMonth,
  handle: ({ db, actor, body, now, request, services: { log } }) =>
    closeMonth(db, body.month, {
      now,
      automatic: false,
      actor: actor.label,
      address: request.ip,
      log,
    }),
});

export const monthEndRoutes = [getDrafts, finaliseOne, finaliseAll];
