import { createTransport } from 'nodemailer';
import type { OutboxRow } from './outbox.ts';

export interface SmtpSettings {
  url: string;
  from: string;
}

export interface Attachment {
  filename: string;
  contentType: string;
  content: Buffer;
}

const CONNECT_TIMEOUT_MS = 10_000;
const SILENCE_TIMEOUT_MS = 30_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

function transportTo(url: string) {
  const { hostname, password } = new URL(url);
  return createTransport({
    url,
    // A password never crosses a network in the clear.
    requireTLS: password !== '' && !LOOPBACK.test(hostname),
    connectionTimeout: CONNECT_TIMEOUT_MS,
    greetingTimeout: CONNECT_TIMEOUT_MS,
    socketTimeout: SILENCE_TIMEOUT_MS,
  });
}

/** As an object, an address is not parsed as a list that could name further recipients. */
function mailbox(address: string) {
  return { name: '', address };
}

/** Returns the recipients that the server refused while it accepted others. */
export async function sendBySmtp(
  smtp: SmtpSettings,
  mail: OutboxRow,
  attachments: Attachment[],
): Promise<string[]> {
  const domain = /@([^@>]+)>?$/.exec(smtp.from)?.[1] ?? 'sublet.invalid';
  const { rejected } = await transportTo(smtp.url).sendMail({
    // The same on every attempt, so that a mailbox can drop a message that it has already.
    messageId: `<${mail.id}@${domain}>`,
    from: smtp.from,
    to: mail.recipients.map(mailbox),
    ...(mail.reply_to !== null && { replyTo: mailbox(mail.reply_to) }),
    subject: mail.subject,
    text: mail.body,
    headers: { 'Auto-Submitted': 'auto-generated' },
    attachments,
  });
  return rejected;
}

/** A 5xx answer to the message is final. One to the sign-in is a setting that can be put right. */
export function isFinalRefusal(error: unknown): boolean {
  if (!(error instanceof Error && 'responseCode' in error && 'command' in error)) return false;
  return Number(error.responseCode) >= 500 && ['RCPT TO', 'DATA'].includes(String(error.command));
}
