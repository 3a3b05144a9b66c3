import { monthOf } from '@sublet/schemas/months';
import type { App } from '../support/app.ts';

/** What a tenant has been told: the dated notes on its running bill, and its mail. */
export async function noticesTo(app: App, tenant: string) {
  const path = `/tenants/${tenant}/bill?month=${monthOf(new Date())}`;
  const { notes } = (await app.api.get(path)) as { notes: string[] };
  const mails = await app.db
    .selectFrom('mail_outbox')
    .select(['recipients', 'body'])
    .where('kind', '=', 'notice')
    .where('about', '=', tenant)
    .orderBy('position')
    .execute();
  return { notes: notes.filter((note) => /^\d{4}-\d\d-\d\d: /.test(note)), mails };
}

export const NO_NOTICES = { notes: [], mails: [] };
