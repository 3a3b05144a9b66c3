import { monthInWords, monthOf } from '@sublet/schemas/months';
import type { Generated } from 'kysely';
import { isoDay } from '../metering/usage/buckets.ts';
import type { Database } from '../platform/database.ts';
import { announce } from '../platform/live.ts';
import { queueMail } from '../platform/mail/outbox.ts';
import { type TenantScope, withinScope } from '../platform/queries.ts';
import { toTenant } from './mail/recipients.ts';

declare module '../platform/database.ts' {
  interface Tables {
    bill_notices: {
      id: Generated<string>;
      tenant_id: string;
      month: string;
      note: string;
      created_at: Date;
      created_by: string;
    };
  }
}

export interface Notice {
  tenant: string;
  /** What changed. The tenant reads it, so it names nothing of another's. */
  change: string;
  /** For the mail alone: a guess has no place on an invoice. */
  estimate: string[];
  by: string;
}

/** Mails a tenant about a change that can raise its bill, and notes it on this month's. */
export async function giveNotice(db: Database, notice: Notice, now: Date): Promise<void> {
  const { tenant, change, estimate, by } = notice;
  const month = monthOf(now);
  const note = `${isoDay(now.getTime())}: ${change}`;
  const { id } = await db
    .insertInto('bill_notices')
    .values({ tenant_id: tenant, month, note, created_at: now, created_by: by })
    .returning('id')
    .executeTakeFirstOrThrow();

  await queueMail(db, {
    key: `notice:${id}`,
    kind: 'notice',
    about: tenant,
    ...(await toTenant(db, tenant)),
    subject: `A change may raise your bill from ${monthInWords(month)}`,
    paragraphs: [
      change,
      'It takes effect on each device when that device applies it.',
      ...estimate,
    ],
  });
  await announce(db, ['billing']);
}

/** Oldest first. The same words on the same day count once. */
export function readNotices(db: Database, scope: TenantScope, month: string) {
  return db
    .selectFrom('bill_notices')
    .select(['tenant_id as tenant', 'note'])
    .where('month', '=', month)
    .where(withinScope('tenant_id', scope))
    .groupBy(['tenant_id', 'note'])
    .orderBy((eb) => eb.fn.max('id'))
    .execute();
}
