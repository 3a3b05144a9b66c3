import { uuidParams } from '@sublet/schemas/http/invoices';
import { mailDeliveries } from '@sublet/schemas/http/mail';
import { Problem } from '../../platform/http/problem.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { readDeliveries, withdrawMail } from '../../platform/mail/outbox.ts';
import { readIssued } from '../invoices/issued.ts';
import { queueDocumentMail } from './queue.ts';

const MAX_COPIES = 50;

const invoiceMail = {
  tag: 'Invoices',
  path: '/invoices/{id}/mail',
  permission: 'invoices.manage',
  params: uuidParams,
  answer: mailDeliveries,
} as const;

export const mailRoutes: Route[] = [
  route({
    ...invoiceMail,
    name: 'listInvoiceMail',
    summary: "List an invoice's mail, newest first, with the state of each delivery",
    method: 'get',
    async handle({ db, params, actor }) {
      const { id } = await readIssued(db, params.id, actor.tenantId);
      return { items: await readDeliveries(db, id), nextCursor: null };
    },
  }),

  changeRoute({
    ...invoiceMail,
    name: 'sendInvoiceAgain',
    summary: "Mail an invoice or a credit note again, to the tenant's present address",
    method: 'post',
    status: 202,
    action: 'invoice.mail',
    announces: ['billing'],
    async handle({ db, params, actor, services }) {
      const { id, number, voided_at } = await readIssued(db, params.id, actor.tenantId);
      if (voided_at) throw new Problem(409, `${number} is void, and is not mailed.`);
      if (!services.config.smtp) {
        throw new Problem(409, 'No mail server is set up. Set SUBLET_SMTP_URL, and restart.');
      }
      const copies = (await readDeliveries(db, id)).filter(({ kind }) => kind === 'document');
      if (copies.length >= MAX_COPIES) {
        throw new Problem(
          409,
          `${number} has been mailed ${MAX_COPIES} times, which is the limit.`,
        );
      }

      await withdrawMail(db, { kind: 'document', about: id }, 'A newer copy replaced it.');
      await queueDocumentMail(db, id, copies.length + 1);
      return {
        subject: { type: 'invoice', id },
        details: { number },
        answer: { items: await readDeliveries(db, id), nextCursor: null },
      };
    },
  }),
];
