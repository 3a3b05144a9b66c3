import { monthInWords } from '@sublet/schemas/months';
import type { Database } from '../../platform/database.ts';
import { queueMail, readDeliveries } from '../../platform/mail/outbox.ts';
import { type IssuedDocument, readIssued } from '../invoices/issued.ts';
import { asksForPayment, dateInWords, money, nameOf } from '../pdf/wording.ts';
import { toCompany, toTenant } from './recipients.ts';

const WHERE_EVIDENCE_IS =
  'Its page in the dashboard has an evidence file, with which you can check the billed usage.';

/** How to pay, for the end of a mail that asks for money. */
export function paymentParagraphs({ number, document }: IssuedDocument): string[] {
  const reference = `Please give ${number} as the reference of your payment.`;
  return document.paymentInstructions ? [document.paymentInstructions, reference] : [reference];
}

function whatItAsks(issued: IssuedDocument): string[] {
  const { document, due_at } = issued;
  const total = `The total is ${money(document.total, issued.currency)}`;
  if (due_at === null) {
    const corrects = document.corrects.join(', ');
    return [`${total}, in your favour.${corrects && ` It corrects ${corrects}.`}`];
  }
  if (!asksForPayment(issued)) return [`${total}, so there is nothing to pay.`];
  return [`${total}, due by ${dateInWords(due_at)}.`, ...paymentParagraphs(issued)];
}

/** Mails an invoice or a credit note with its PDF, once for each `copy`. */
export async function queueDocumentMail(db: Database, invoiceId: string, copy = 1): Promise<void> {
  const issued = await readIssued(db, invoiceId, null);
  const { seller, buyer } = issued.document;
  const title = nameOf(issued);

  await queueMail(db, {
    key: `document:${issued.id}:${copy}`,
    kind: 'document',
    about: issued.id,
    ...(await toTenant(db, issued.tenant_id)),
    subject: seller.name ? `${title} from ${seller.name}` : title,
    paragraphs: [
      `${title} to ${buyer.name ?? issued.tenant_id}, for ${monthInWords(issued.month)}, is attached.`,
      ...whatItAsks(issued),
      ...(issued.credits_id === null ? [WHERE_EVIDENCE_IS] : []),
    ],
  });
}

/** Tells a tenant that a document is void, if it was ever sent the document. */
export async function queueVoidMail(
  db: Database,
  invoiceId: string,
  reason: string,
): Promise<void> {
  const deliveries = await readDeliveries(db, invoiceId);
  if (!deliveries.some(({ state }) => state === 'sent')) return;

  const issued = await readIssued(db, invoiceId, null);
  await queueMail(db, {
    key: `void:${issued.id}`,
    kind: 'void',
    about: issued.id,
    ...(await toTenant(db, issued.tenant_id)),
    subject: `${nameOf(issued)} is void`,
    paragraphs: [`${nameOf(issued)} is void. Please disregard it. The reason is:`, quoted(reason)],
  });
}

function quoted(text: string): string {
  return text.replaceAll(/^/gm, '> ');
}

/** Tells the company of a dispute that is open, or the tenant of its answer. */
export async function queueDisputeMail(db: Database, disputeId: string): Promise<void> {
  const dispute = await db
    .selectFrom('disputes')
    .leftJoin('invoices as credit', 'credit.id', 'disputes.credit_note_id')
    .select(['invoice_id', 'line_id', 'message', 'reply', 'credit.number as creditNumber'])
    .where('disputes.id', '=', disputeId)
    .executeTakeFirstOrThrow();
  const { number, tenant_id, currency, document } = await readIssued(db, dispute.invoice_id, null);
  const line = document.lines.find(({ id }) => id === dispute.line_id);
  const what = line ? `"${line.description}" (${money(line.amount, currency)})` : 'a line';
  const buyer = document.buyer.name ?? tenant_id;

  if (dispute.reply === null) {
    await queueMail(db, {
      key: `dispute-opened:${disputeId}`,
      kind: 'dispute',
      about: disputeId,
      ...(await toCompany(db)),
      subject: `${buyer} disputes a line of ${number}`,
      paragraphs: [`${buyer} disputes ${what} on ${number}:`, quoted(dispute.message)],
    });
    return;
  }

  await queueMail(db, {
    key: `dispute-answered:${disputeId}`,
    kind: 'dispute',
    about: disputeId,
    ...(await toTenant(db, tenant_id)),
    subject: `Your dispute of ${number} has been answered`,
    paragraphs: [
      `You disputed ${what} on ${number}. The answer is:`,
      quoted(dispute.reply),
      ...(dispute.creditNumber
        ? [`Credit note ${dispute.creditNumber} is mailed separately.`]
        : []),
    ],
  });
}
