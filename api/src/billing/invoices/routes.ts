import { pageOf } from '@sublet/schemas/http/common';
import {
  invoice,
  invoiceQuery,
  invoiceSummary,
  newCreditNote,
  newPayment,
  paymentParams,
  receivables,
  uuidParams,
  voiding,
} from '@sublet/schemas/http/invoices';
import { inSnapshot } from '../../platform/database.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { creditLine } from './credit-notes.ts';
import { recordPayment, removePayment } from './payments.ts';
import { listInvoices, readInvoice } from './read.ts';
import { readReceivables } from './receivables.ts';
import { voidInvoice } from './void.ts';

const tag = 'Invoices';

export const invoiceRoutes: Route[] = [
  route({
    name: 'listInvoices',
    tag,
    summary: 'List invoices and credit notes, newest first',
    method: 'get',
    path: '/invoices',
    permission: 'invoices.read',
    query: invoiceQuery,
    answer: pageOf(invoiceSummary),
    handle: ({ db, actor, query, now }) => listInvoices(db, actor.tenantId, query, now),
  }),

  route({
    name: 'getInvoice',
    tag,
    summary: 'Read an invoice or a credit note, and what has happened to it',
    method: 'get',
    path: '/invoices/{id}',
    permission: 'invoices.read',
    params: uuidParams,
    answer: invoice,
    handle: ({ db, actor, params, now }) =>
      inSnapshot(db, (snapshot) => readInvoice(snapshot, actor.tenantId, params.id, now)),
  }),

  route({
    name: 'getReceivables',
    tag,
    summary: 'Sum what is unpaid, by currency',
    method: 'get',
    path: '/receivables',
    permission: 'invoices.manage',
    answer: receivables,
    handle: ({ db, now }) => readReceivables(db, now),
  }),

  changeRoute({
    name: 'recordPayment',
    tag,
    summary: 'Record a payment',
    method: 'post',
    path: '/invoices/{id}/payments',
    permission: 'invoices.manage',
    params: uuidParams,
    body: newPayment,
    status: 201,
    answer: invoice,
    action: 'invoice.record_payment',
    announces: ['billing'],
    async handle({ db, actor, params: { id }, body, now }) {
      await recordPayment(db, id, body, now);
      const answer = await readInvoice(db, actor.tenantId, id, now);
      return {
        subject: { type: 'invoice', id },
        details: { number: answer.number, ...body },
        answer,
      };
    },
  }),

  changeRoute({
    name: 'removePayment',
    tag,
    summary: 'Remove a payment that was recorded by mistake',
    method: 'delete',
    path: '/invoices/{id}/payments/{payment}',
    permission: 'invoices.manage',
    params: paymentParams,
    action: 'invoice.remove_payment',
    announces: ['billing'],
    async handle({ db, params: { id, payment }, now }) {
      const details = await removePayment(db, id, payment, now);
      return { subject: { type: 'invoice', id }, details };
    },
  }),

  changeRoute({
    name: 'voidInvoice',
    tag,
    summary: 'Void an invoice with its credit notes, or one credit note',
    method: 'post',
    path: '/invoices/{id}/void',
    permission: 'invoices.manage',
    params: uuidParams,
    body: voiding,
    answer: invoice,
    action: 'invoice.void',
    announces: ['billing'],
    async handle({ db, actor, params: { id }, body: { reason }, now }) {
      const numbers = await voidInvoice(db, id, reason, now);
      const answer = await readInvoice(db, actor.tenantId, id, now);
      return { subject: { type: 'invoice', id }, details: { numbers, reason }, answer };
    },
  }),

  changeRoute({
    name: 'createCreditNote',
    tag,
    summary: 'Credit all or part of a line',
    description: 'Answers with the credit note.',
    method: 'post',
    path: '/invoices/{id}/credit-notes',
    permission: 'invoices.manage',
    params: uuidParams,
    body: newCreditNote,
    status: 201,
    answer: invoice,
    action: 'invoice.credit',
    announces: ['billing'],
    async handle({ db, actor, params: { id }, body, now }) {
      const note = await creditLine(db, id, { ...body, field: 'amount' }, now);
      const answer = await readInvoice(db, actor.tenantId, note.id, now);
      return {
        subject: { type: 'invoice', id },
        details: { creditNote: note.number, ...body },
        answer,
      };
    },
  }),
];
