import type { Finalised } from '@sublet/schemas/http/month-end';
import { monthInWords, monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Change } from '../../platform/audit.ts';
import type { Database } from '../../platform/database.ts';
import { conflict, invalidField } from '../../platform/http/problem.ts';
import { unknownReference } from '../../platform/queries.ts';
import { lockBooks } from '../../pricing/books-lock.ts';
import { lastVoided, readAllBooks, standingInvoices } from '../bills/books.ts';
import { freezeTicks } from '../bills/line-ticks.ts';
import { issue } from '../invoices/issue.ts';
import { readParties } from '../invoices/parties.ts';
import { queueDocumentMail } from '../mail/queue.ts';
import { draftBill } from '../rules/draft.ts';
import { unpricedWarning } from '../rules/warnings.ts';

export interface Finalisation {
  invoice: Finalised;
  /** False when the month already had this invoice. */
  isNew: boolean;
  change: Change;
}

export function requireEnded(month: string, now: Date): void {
  if (month >= monthOf(now)) throw invalidField('month', `${monthInWords(month)} has not ended`);
}

async function replacementNotes(db: Database, tenant: string, month: string): Promise<string[]> {
  const voided = await lastVoided(db, tenant, month);
  return voided ? [`This replaces ${voided}, which is void.`] : [];
}

/** Invoices one tenant's month. It must be the first thing that `db`'s transaction does. */
export async function finalise(
  db: Database,
  { tenant, month }: { tenant: string; month: string },
  now: Date,
): Promise<Finalisation> {
  requireEnded(month, now);
  // Lines and their breakdown come from one snapshot, which begins only once the lock is held.
  await sql`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ`.execute(db);
  await lockBooks(db);

  const outcome = (invoice: Finalised, isNew: boolean) => {
    const details = { tenant, month, number: invoice.number, total: invoice.total, repeat: !isNew };
    return { invoice, isNew, change: { subject: { type: 'invoice', id: invoice.id }, details } };
  };

  const existing = await standingInvoices(db, tenant)
    .select(['id', 'kind', 'number', 'total'])
    .where('month', '=', month)
    .executeTakeFirst();
  if (existing) return outcome(existing, false);

  const [books] = await readAllBooks(db, tenant, month, now);
  if (!books) throw unknownReference('tenant', tenant);
  const { statement, plan, rating, basis, corrects, unpricedTiers } = draftBill(books, month, now);
  const unpriced = unpricedWarning(unpricedTiers);
  if (unpriced) throw conflict('month', unpriced.message);

  const notes = [...(await replacementNotes(db, tenant, month)), ...statement.notes];
  const document = { ...statement, ...(await readParties(db, tenant)), notes, plan, corrects };
  const { currency } = books.account;
  const issuance = { tenantId: tenant, month, currency, document, origin: { rating, basis } };
  const invoice = await issue(db, issuance, now);
  await freezeTicks(db, { id: invoice.id, tenantId: tenant, lines: statement.lines });
  await queueDocumentMail(db, invoice.id);
  return outcome(invoice, true);
}
