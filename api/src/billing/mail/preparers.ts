import type { MailPreparers, PrepareMail } from '../../platform/mail/deliver.ts';
import { selectInvoices } from '../invoices/read.ts';
import { readIssued } from '../invoices/issued.ts';
import { renderPdf } from '../pdf/render.ts';

// Mail can wait for days while its server is down, so what it says is checked again.

const document: PrepareMail = async (db, invoiceId) => {
  const issued = await readIssued(db, invoiceId, null);
  if (issued.voided_at) return { withdrawn: `${issued.number} was voided first.` };
  return { attachments: [await renderPdf(issued)] };
};

const reminder: PrepareMail = async (db, invoiceId) => {
  const { number, state } = await selectInvoices(db, null, {}, new Date())
    .where('invoices.id', '=', invoiceId)
    .executeTakeFirstOrThrow();
  return state === 'paid' ? { withdrawn: `${number} was paid first.` } : document(db, invoiceId);
};

export const billingMailPreparers: MailPreparers = { document, reminder };
