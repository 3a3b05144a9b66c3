import type { Dispute, DisputeQuery } from '@sublet/schemas/http/disputes';
import { type InferResult, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { readCursor, toPage } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import { instantOrNull, type TenantScope, withinScope } from '../../platform/queries.ts';
import { positionKey } from '../invoices/position.ts';

function selectDisputes(db: Database, scope: TenantScope) {
  return db
    .selectFrom('disputes')
    .innerJoin('invoices', 'invoices.id', 'disputes.invoice_id')
    .innerJoin('tenants', 'tenants.id', 'invoices.tenant_id')
    .selectAll('disputes')
    .select([
      'invoices.number',
      'invoices.currency',
      'invoices.tenant_id',
      'tenants.name as tenant_name',
      sql<Dispute['line']>`(
        SELECT json_build_object('id', id, 'description', description, 'amount', amount)
        FROM jsonb_to_recordset(invoices.document -> 'lines')
          AS line (id text, description text, amount text)
        WHERE line.id = disputes.line_id
      )`.as('line'),
      sql<Dispute['creditNote']>`(
        SELECT json_build_object(
          'id', id, 'number', number, 'total', total::text, 'isVoid', voided_at IS NOT NULL
        )
        FROM invoices AS note WHERE note.id = disputes.credit_note_id
      )`.as('credit_note'),
    ])
    .where(withinScope('invoices.tenant_id', scope))
    .orderBy('disputes.position', 'desc');
}

function present(row: InferResult<ReturnType<typeof selectDisputes>>[number]): Dispute {
  return {
    id: row.id,
    tenant: row.tenant_id,
    tenantName: row.tenant_name,
    currency: row.currency,
    invoice: { id: row.invoice_id, number: row.number },
    line: row.line,
    state: row.answered_at ? 'answered' : 'open',
    message: row.message,
    openedAt: row.opened_at.toISOString(),
    reply: row.reply,
    answeredAt: instantOrNull(row.answered_at),
    creditNote: row.credit_note,
  };
}

export async function listDisputes(db: Database, scope: TenantScope, query: DisputeQuery) {
  let matching = selectDisputes(db, scope);
  const before = readCursor(query.cursor, positionKey);
  if (before) matching = matching.where('disputes.position', '<', before);
  if (query.tenant) matching = matching.where('invoices.tenant_id', '=', query.tenant);
  if (query.state) {
    matching = matching.where('answered_at', query.state === 'open' ? 'is' : 'is not', null);
  }

  const rows = await matching.limit(query.limit + 1).execute();
  return toPage(rows, query.limit, { keyOf: (row) => row.position, present });
}

export async function readDispute(db: Database, scope: TenantScope, id: string): Promise<Dispute> {
  const row = await selectDisputes(db, scope).where('disputes.id', '=', id).executeTakeFirst();
  if (!row) throw notFound('dispute', id);
  return present(row);
}

export async function disputesOf(db: Database, invoiceId: string): Promise<Dispute[]> {
  const rows = await selectDisputes(db, null).where('invoice_id', '=', invoiceId).execute();
  return rows.map(present);
}
