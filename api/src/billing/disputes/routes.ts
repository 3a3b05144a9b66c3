import { pageOf } from '@sublet/schemas/http/common';
import { dispute, disputeAnswer, disputeQuery, newDispute } from '@sublet/schemas/http/disputes';
import { uuidParams } from '@sublet/schemas/http/invoices';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { answerDispute, openDispute } from './change.ts';
import { listDisputes, readDispute } from './read.ts';

const tag = 'Disputes';

export const disputeRoutes: Route[] = [
  route({
    name: 'listDisputes',
    tag,
    summary: 'List disputes, newest first',
    method: 'get',
    path: '/disputes',
    permission: 'invoices.read',
    query: disputeQuery,
    answer: pageOf(dispute),
    handle: ({ db, actor, query }) => listDisputes(db, actor.tenantId, query),
  }),

  changeRoute({
    name: 'openDispute',
    tag,
    summary: 'Dispute a line of an invoice',
    method: 'post',
    path: '/invoices/{id}/disputes',
    permission: 'billing.own',
    params: uuidParams,
    body: newDispute,
    status: 201,
    answer: dispute,
    action: 'dispute.open',
    announces: ['billing'],
    async handle({ db, actor, params, body, now }) {
      const id = await openDispute(db, actor.tenantId, { ...body, invoiceId: params.id }, now);
      const answer = await readDispute(db, actor.tenantId, id);
      const details = { invoice: answer.invoice.number, line: body.line };
      return { subject: { type: 'dispute', id }, details, answer };
    },
  }),

  changeRoute({
    name: 'answerDispute',
    tag,
    summary: 'Answer a dispute, with or without a credit note',
    method: 'post',
    path: '/disputes/{id}/answer',
    permission: 'invoices.manage',
    params: uuidParams,
    body: disputeAnswer,
    answer: dispute,
    action: 'dispute.answer',
    announces: ['billing'],
    async handle({ db, actor, params: { id }, body, now }) {
      await answerDispute(db, id, body, now);
      const answer = await readDispute(db, actor.tenantId, id);
      const details = {
        invoice: answer.invoice.number,
        creditNote: answer.creditNote?.number,
        creditAmount: body.creditAmount,
      };
      return { subject: { type: 'dispute', id }, details, answer };
    },
  }),
];
