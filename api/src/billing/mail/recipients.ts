import type { Role } from '@sublet/schemas/permissions';
import type { Database } from '../../platform/database.ts';
import type { Mail } from '../../platform/mail/outbox.ts';

/** Mail servers need not take more than 100 recipients for one message. */
const MAX_RECIPIENTS = 50;

type Addressing = Pick<Mail, 'recipients' | 'replyTo'>;

async function usersOf(db: Database, role: Role, tenantId: string | null): Promise<string[]> {
  const users = await db
    .selectFrom('users')
    .select('email')
    .where('role', '=', role)
    .where('tenant_id', 'is not distinct from', tenantId)
    .orderBy('created_at')
    .limit(MAX_RECIPIENTS)
    .execute();
  return users.map((user) => user.email);
}

async function companyEmail(db: Database): Promise<string | null> {
  const company = await db.selectFrom('company').select('email').executeTakeFirstOrThrow();
  return company.email;
}

/** To the tenant's billing address, or else its users. Replies go to the company. */
export async function toTenant(db: Database, tenantId: string): Promise<Addressing> {
  const profile = await db
    .selectFrom('billing_profiles')
    .select('email')
    .where('tenant_id', '=', tenantId)
    .executeTakeFirst();
  return {
    recipients: profile?.email ? [profile.email] : await usersOf(db, 'tenant', tenantId),
    replyTo: await companyEmail(db),
  };
}

/** To the company's address, or else the users who can act on invoices. */
export async function toCompany(db: Database): Promise<Addressing> {
  const email = await companyEmail(db);
  return { recipients: email ? [email] : await usersOf(db, 'manufacturer', null) };
}
