import type { Selectable } from 'kysely';
import type { Database, Tables } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';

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

/** With an owner, only that tenant's documents exist. */
export function selectIssued(db: Database, owner: string | null) {
  const all = db.selectFrom('invoices').select(COLUMNS);
  return owner === null ? all : all.where('tenant_id', '=', owner);
}

export async function readIssued(
  db: Database,
  id: string,
  owner: string | null,
): Promise<IssuedDocument> {
  const issued = await selectIssued(db, owner).where('id', '=', id).executeTakeFirst();
  if (!issued) throw notFound('invoice', id);
  return issued;
}
