import type { Alert } from '@sublet/schemas/http/alerts';
import type { Config } from '../platform/config.ts';
import type { Database } from '../platform/database.ts';
import { queueMail } from '../platform/mail/outbox.ts';
import { emitEvent } from '../webhooks/emit.ts';
import { presentAlert, readRecipients } from './read.ts';
import { isSilenced, type Notice } from './rules/lifecycle.ts';
import type { AlertRow } from './tables.ts';

const HEADINGS: Record<Notice, string> = {
  opened: 'Alert',
  worsened: 'Worse',
  resolved: 'Resolved',
};

function devicesInWords({ devices, count }: Alert): string {
  const others = count - devices.length;
  return `Devices: ${devices.join(', ')}${others > 0 ? ` and ${others.toLocaleString('en')} more` : ''}.`;
}

function paragraphsOf(alert: Alert, notice: Notice, { publicUrl }: Config): string[] {
  const addressOf = (path: string) => new URL(path, publicUrl).href;
  if (notice === 'resolved') {
    return [`This is over: ${alert.title}.`, `History: ${addressOf('/alerts')}`];
  }
  return [
    `${alert.title}. ${alert.detail}`,
    ...(alert.devices.length > 0 ? [devicesInWords(alert)] : []),
    ...(alert.link ? [`Look into it: ${addressOf(alert.link)}`] : []),
    `Acknowledge or silence it: ${addressOf('/alerts')}`,
  ];
}

export async function notify(
  db: Database,
  config: Config,
  row: AlertRow,
  notice: Notice,
  now: Date,
) {
  const alert = presentAlert(row, now);
  // Even in a silence, a system that was told of the opening must hear of the end.
  await emitEvent(db, `alert.${notice}`, alert);

  const recipients = await readRecipients(db);
  if (recipients.length === 0 || isSilenced(row, now)) return;
  await queueMail(db, {
    key: `alert:${alert.id}:${notice}:${now.toISOString()}`,
    kind: 'alert',
    about: alert.id,
    recipients,
    subject: `${HEADINGS[notice]}: ${alert.title}`,
    paragraphs: paragraphsOf(alert, notice, config),
  });
}
