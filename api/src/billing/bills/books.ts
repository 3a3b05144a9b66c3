import type { BillLine } from '@sublet/schemas/http/bills';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { type TenantScope, withinScope } from '../../platform/queries.ts';
import { readNotices } from '../notices.ts';
import type { Books } from '../rules/draft.ts';
import type { FrozenRating } from '../rules/frozen.ts';
import { readAccounts } from './accounts.ts';
import { byTenant, readReservations, readTicks } from './measures.ts';
import { readWaitNotes } from './program-waits.ts';

/** Each month's own invoice or credit note, unless it is void. */
export function standingInvoices(db: Database, scope: TenantScope) {
  return db
    .selectFrom('invoices')
    .where('credits_id', 'is', null)
    .where('voided_at', 'is', null)
    .where(withinScope('tenant_id', scope));
}

/** The number of the month's latest invoice that was voided. */
export async function lastVoided(db: Database, tenant: string, month: string) {
  const voided = await db
    .selectFrom('invoices')
    .select('number')
    .where((eb) => eb.and({ tenant_id: tenant, month, credits_id: null }))
    .where('voided_at', 'is not', null)
    .orderBy('position', 'desc')
    .executeTakeFirst();
  return voided?.number;
}

/** Call it in a snapshot, so that usage and invoices are of one moment. */
export async function readAllBooks(
  db: Database,
  scope: TenantScope,
  month: string,
  now: Date,
): Promise<Books[]> {
  const accounts = await readAccounts(db, scope);
  const issued = await standingInvoices(db, scope)
    .select(['tenant_id as tenant', 'number', 'month', 'rating'])
    .select(sql<BillLine[]>`document -> 'lines'`.as('lines'))
    .$narrowType<{ rating: FrozenRating }>()
    .orderBy('month')
    .execute();

  const firstInvoiced = issued[0]?.month ?? month;
  const first = firstInvoiced < month ? firstInvoiced : month;
  const ticks = await readTicks(db, scope, { first, last: month }, []);
  const reservations = await readReservations(db, scope, [month], now, []);

  const measuresOf = byTenant([...ticks, ...reservations]);
  const issuedTo = byTenant(issued);
  const waitNotes = await readWaitNotes(db, scope, month, now);
  const noticesTo = byTenant([...waitNotes, ...(await readNotices(db, scope, month))]);
  return accounts.map((account) => ({
    account,
    issued: issuedTo.get(account.id) ?? [],
    measures: measuresOf.get(account.id) ?? [],
    notices: (noticesTo.get(account.id) ?? []).map(({ note }) => note),
  }));
}

export async function readBooks(db: Database, tenantId: string, month: string, now: Date) {
  const [books] = await readAllBooks(db, tenantId, month, now);
  if (!books) throw notFound('tenant', tenantId);
  return books;
}
