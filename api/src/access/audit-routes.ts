import {
  type AuditEntry,
  auditEntry,
  auditQuery,
  type AuditQuery,
} from '@sublet/schemas/http/audit';
import { keptFrom as keptFromField, pageOf } from '@sublet/schemas/http/common';
import { type Selectable, sql } from 'kysely';
import type { Database, Tables } from '../platform/database.ts';
import { pageNewestFirst } from '../platform/http/paging.ts';
import { route } from '../platform/http/route.ts';
import { keptFrom } from '../platform/kept-from.ts';

function matchingEntries(db: Database, query: AuditQuery) {
  const { actor, action, subjectType, subjectId, from, to } = query;

  let entries = db.selectFrom('audit_log').selectAll().select('id as position');
  if (actor) entries = entries.where(sql<boolean>`starts_with(lower(actor), lower(${actor}))`);
  if (action?.includes('.')) entries = entries.where('action', '=', action);
  else if (action) entries = entries.where('action', '^@', `${action}.`);
  if (subjectType) entries = entries.where('subject_type', '=', subjectType);
  if (subjectId) entries = entries.where('subject_id', '=', subjectId);
  if (from) entries = entries.where('at', '>=', from);
  if (to) entries = entries.where('at', '<', to);
  return entries;
}

function present(row: Selectable<Tables['audit_log']>): AuditEntry {
  return {
    id: row.id,
    at: row.at.toISOString(),
    actor: row.actor,
    address: row.address,
    action: row.action,
    subject: { type: row.subject_type, id: row.subject_id },
    details: auditEntry.shape.details.parse(row.details),
  };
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
    const page = await pageNewestFirst(matchingEntries(db, query), query, present, 'id');
    return { ...page, keptFrom: await keptFrom(db, 'audit', query.from) };
  },
});

export const auditRoutes = [listAuditEntries];
