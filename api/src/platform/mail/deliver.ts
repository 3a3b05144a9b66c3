import type { Database } from '../database.ts';
import { type Task, taskFor } from '../jobs/queue.ts';
import { announce } from '../live.ts';
import type { Services } from '../services.ts';
import { type OutboxRow, sendMailJob } from './outbox.ts';
import { type Attachment, isFinalRefusal, sendBySmtp } from './smtp.ts';

/** With the queue's growing pauses, these span about two days. */
const MAX_ATTEMPTS = 17;
const MAX_ERROR_LENGTH = 500;
const NO_SERVER = 'No mail server is set up: SUBLET_SMTP_URL is not set.';

/** Runs just before each attempt: it makes the attachments, or finds the mail out of date. */
export type PrepareMail = (
  db: Database,
  about: string,
) => Promise<{ attachments: Attachment[] } | { withdrawn: string }>;

/** By kind of mail. A kind that has none is sent as it was queued. */
export type MailPreparers = Partial<Record<string, PrepareMail>>;

type Mailer = Pick<Services, 'db' | 'config'>;
type Outcome = Pick<OutboxRow, 'state' | 'last_error'> & Partial<OutboxRow>;

function reasonOf(error: unknown): string {
  const message = error instanceof Error ? error.message : 'Unknown error';
  return message.replaceAll(/\p{Cc}+/gu, ' ').slice(0, MAX_ERROR_LENGTH);
}

async function attempt(
  { db, config }: Mailer,
  mail: OutboxRow,
  prepare: PrepareMail | undefined,
): Promise<Outcome> {
  if (!config.smtp) return { state: 'skipped', last_error: NO_SERVER };

  const attempts = mail.attempts + 1;
  try {
    const prepared = (await prepare?.(db, mail.about)) ?? { attachments: [] };
    if ('withdrawn' in prepared) return { state: 'skipped', last_error: prepared.withdrawn };

    const body = `${mail.body}\n\n-- \n${config.publicUrl}\n`;
    const refused = await sendBySmtp(config.smtp, { ...mail, body }, prepared.attachments);
    const last_error = refused.length > 0 ? `The server refused ${refused.join(', ')}.` : null;
    return { state: 'sent', attempts, last_error, sent_at: new Date() };
  } catch (error) {
    const isHopeless = isFinalRefusal(error) || attempts >= MAX_ATTEMPTS;
    return { state: isHopeless ? 'failed' : 'queued', attempts, last_error: reasonOf(error) };
  }
}

/** Makes one attempt, and throws if another is due. The row's lock keeps a second run waiting. */
export async function deliverMail(mailer: Mailer, id: string, preparers: MailPreparers) {
  const outcome = await mailer.db.transaction().execute(async (db) => {
    const mail = await db
      .selectFrom('mail_outbox')
      .selectAll()
      .where((eb) => eb.and({ id, state: 'queued' }))
      .forUpdate()
      .executeTakeFirst();
    if (!mail) return undefined;

    const result = await attempt({ db, config: mailer.config }, mail, preparers[mail.kind]);
    await db.updateTable('mail_outbox').set(result).where('id', '=', id).execute();
    await announce(db, ['billing']);
    return result;
  });

  if (outcome?.state === 'queued') throw new Error(`Mail not sent: ${outcome.last_error ?? ''}`);
}

export function mailTask(mailer: Mailer, preparers: MailPreparers): Task {
  return taskFor(sendMailJob, ({ id }) => deliverMail(mailer, id, preparers));
}
