import type { MailDelivery, MailState } from '@sublet/schemas/http/mail';
import type { Generated, Selectable } from 'kysely';
import { z } from 'zod';
import type { Database, Tables } from '../database.ts';
import { enqueue } from '../jobs/queue.ts';

declare module '../database.ts' {
  interface Tables {
    mail_outbox: {
      id: Generated<string>;
      position: Generated<string>;
      key: string;
      kind: string;
      about: string;
      recipients: string[];
      reply_to: string | null;
      subject: string;
      body: string;
      state: MailState;
      attempts: Generated<number>;
      last_error: string | null;
      queued_at: Generated<Date>;
      sent_at: Date | null;
    };
  }
}

export type OutboxRow = Selectable<Tables['mail_outbox']>;

export interface Mail {
  /** Names the occasion. A second mail with the same key is dropped. */
  key: string;
  kind: string;
  /** The id of what it is about. */
  about: string;
  recipients: string[];
  replyTo?: string | null;
  subject: string;
  /** Plain text: nothing that a user wrote can become markup. */
  paragraphs: string[];
}

export const sendMailJob = { name: 'send_mail', payload: z.object({ id: z.uuid() }) };

const NO_RECIPIENT = 'There is no email address to send it to.';

/** Call it in the transaction that gives the occasion. Returns whether the mail is new. */
export async function queueMail(db: Database, mail: Mail): Promise<boolean> {
  const hasRecipients = mail.recipients.length > 0;
  const added = await db
    .insertInto('mail_outbox')
    .values({
      key: mail.key,
      kind: mail.kind,
      about: mail.about,
      recipients: mail.recipients,
      reply_to: mail.replyTo ?? null,
      subject: mail.subject.replaceAll(/[\p{Cc}\s]+/gu, ' '),
      body: mail.paragraphs.join('\n\n'),
      state: hasRecipients ? 'queued' : 'skipped',
      last_error: hasRecipients ? null : NO_RECIPIENT,
    })
    .onConflict((conflict) => conflict.column('key').doNothing())
    .returning('id')
    .executeTakeFirst();

  if (added && hasRecipients) await enqueue(db, sendMailJob, added);
  return added !== undefined;
}

/** Whether a mail with this key was ever queued. */
export async function wasQueued(db: Database, key: string): Promise<boolean> {
  const found = await db.selectFrom('mail_outbox').select('id').where('key', '=', key).execute();
  return found.length > 0;
}

/** Gives up the mail of one kind that is still waiting. */
export async function withdrawMail(
  db: Database,
  { kind, about }: Pick<Mail, 'kind' | 'about'>,
  reason: string,
): Promise<void> {
  await db
    .updateTable('mail_outbox')
    .set({ state: 'skipped', last_error: reason })
    .where((eb) => eb.and({ kind, about, state: 'queued' }))
    .execute();
}

/** Newest first. */
export async function readDeliveries(db: Database, about: string): Promise<MailDelivery[]> {
  const rows = await db
    .selectFrom('mail_outbox')
    .selectAll()
    .where('about', '=', about)
    .orderBy('position', 'desc')
    .execute();

  return rows.map((row) => ({
    id: row.id,
    kind: row.kind,
    recipients: row.recipients,
    subject: row.subject,
    state: row.state,
    attempts: row.attempts,
    lastError: row.last_error,
    queuedAt: row.queued_at.toISOString(),
    sentAt: row.sent_at?.toISOString() ?? null,
  }));
}
