import type { Selectable } from 'kysely';
import type { Database, Tables } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { type TenantScope, withinScope } from '../../platform/queries.ts';

const COLUMNS = [
  'id',
  'kind',
  'number',
  'tenant_id',
  'month',
  'credits_id',
  'currency',
  'issued_at',
  'due_at',
  'document',
  'voided_at',
] as const;

/** An invoice or a credit note as it was frozen, and whether it has since been voided. */
export type IssuedDocument = Pick<Selectable<Tables['invoices']>, (typeof COLUMNS)[number]>;

export function selectIssued(db: Database, scope: TenantScope) {
  return db.selectFrom('invoices').select(COLUMNS).where(withinScope('tenant_id', scope));
}

export async function readIssued(
  db: Database,
  id: string,
  scope: TenantScope,
): Promise<IssuedDocument> {
  const issued = await selectIssued(db, scope).where('id', '=', id).executeTakeFirst();
  if (!issued) throw notFound('invoice', id);
  return issued;
}
