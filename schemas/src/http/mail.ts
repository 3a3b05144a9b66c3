import { z } from 'zod';
import { instant, pageOf } from './common.ts';

export const mailState = z.enum(['queued', 'sent', 'failed', 'skipped']).meta({
  description:
    '`queued`: waiting for its first or next attempt. `sent`: the mail server took it. ' +
    '`failed`: given up. `skipped`: not sent, for the reason in `lastError`.',
});
export type MailState = z.infer<typeof mailState>;

export const mailDelivery = z
  .object({
    id: z.string(),
    kind: z.string().meta({ description: 'For an invoice, `document`, `reminder` or `void`.' }),
    recipients: z.array(z.string()),
    subject: z.string(),
    state: mailState,
    attempts: z.int(),
    lastError: z.string().nullable().meta({ description: 'Why it has not reached everyone.' }),
    queuedAt: instant,
    sentAt: instant.nullable(),
  })
  .meta({ id: 'MailDelivery' });
export type MailDelivery = z.infer<typeof mailDelivery>;

export const mailDeliveries = pageOf(mailDelivery);
