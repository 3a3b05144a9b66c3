import type { Database } from '../../platform/database.ts';
import { type Mail, queueMail } from '../../platform/mail/outbox.ts';
import { emitInvoiceEvent } from '../invoices/events.ts';
import { type InvoiceRow, selectInvoices } from '../invoices/read.ts';
import { paymentParagraphs } from '../mail/queue.ts';
import { toTenant } from '../mail/recipients.ts';
import { readIssued } from '../invoices/issued.ts';
import { dateInWords, money } from '../pdf/wording.ts';

async function reminderOf(db: Database, invoice: InvoiceRow): Promise<Mail> {
  const { id, number, due_at, issued_at, balance, currency } = invoice;
  return {
    key: `reminder:${id}`,
    kind: 'reminder',
    about: id,
    ...(await toTenant(db, invoice.tenant_id)),
    subject: `Invoice ${number} is overdue`,
    paragraphs: [
      `Invoice ${number} was due by ${dateInWords(due_at ?? issued_at)}, and ` +
        `${money(balance, currency)} is still unpaid. A copy is attached.`,
      ...paymentParagraphs(await readIssued(db, id, null)),
      'If your payment is on its way, there is nothing more to do.',
    ],
  };
}

/** Each overdue invoice gets one reminder, ever. */
export async function remindOfOverdueInvoices(db: Database, now: Date): Promise<void> {
  const reminded = db.selectFrom('mail_outbox').select('about').where('kind', '=', 'reminder');
  const overdue = await selectInvoices(db, null, { state: 'overdue' }, now)
    .where((eb) => eb(eb.cast<string>('invoices.id', 'text'), 'not in', reminded))
    .execute();

  for (const invoice of overdue) {
    await db.transaction().execute(async (trx) => {
      const isNew = await queueMail(trx, await reminderOf(trx, invoice));
      if (isNew) await emitInvoiceEvent(trx, 'invoice.overdue', invoice.id, now);
    });
  }
}
