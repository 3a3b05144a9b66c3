import { type AuditQuery, auditEntry, auditQuery } from '@sublet/schemas/http/audit';
import { keptFrom as keptFromField, pageOf } from '@sublet/schemas/http/common';
import { sql } from 'kysely';
import { z } from 'zod';
import type { Database } from '../platform/database.ts';
import { readCursor, toPage } from '../platform/http/paging.ts';
import { route } from '../platform/http/route.ts';
import { keptFrom } from '../platform/kept-from.ts';

const entryId = z.string().regex(/^\d{1,18}$/);

function matchingEntries(db: Database, query: AuditQuery) {
  const { actor, action, subjectType, subjectId, from, to } = query;
  const lastId = readCursor(query.cursor, entryId);

  let entries = db.selectFrom('audit_log').selectAll();
  if (actor) entries = entries.where(sql<boolean>`starts_with(lower(actor), lower(${actor}))`);
  if (action?.includes('.')) entries = entries.where('action', '=', action);
  else if (action) entries = entries.where('action', '^@', `${action}.`);
  if (subjectType) entries = entries.where('subject_type', '=', subjectType);
  if (subjectId) entries = entries.where('subject_id', '=', subjectId);
  if (from) entries = entries.where('at', '>=', from);
  if (to) entries = entries.where('at', '<', to);
  if (lastId) entries = entries.where('id', '<', lastId);
  return entries;
}

const listAuditEntries = route({
  name: 'listAuditEntries',
  tag: 'Audit',
  summary: 'Read the audit log, newest first',
  method: 'get',
  path: '/audit',
  permission: 'audit.read',
  query: auditQuery,
  answer: pageOf(auditEntry).extend({ keptFrom: keptFromField }),
  async handle({ query, db }) {
    const rows = await matchingEntries(db, query)
      .orderBy('id', 'desc')
      .limit(query.limit + 1)
      .execute();
    const page = toPage(rows, query.limit, {
      keyOf: (row) => row.id,
      present: (row) => ({
        id: row.id,
        at: row.at.toISOString(),
        actor: row.actor,
        address: row.address,
        action: row.action,
        subject: { type: row.subject_type, id: row.subject_id },
        details: auditEntry.shape.details.parse(row.details),
      }),
    });
    return { ...page, keptFrom: await keptFrom(db, 'audit', query.from) };
  },
});

export const auditRoutes = [listAuditEntries];
