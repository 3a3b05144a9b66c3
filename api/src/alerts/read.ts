import type { Alert, AlertQuery } from '@sublet/schemas/http/alerts';
import type { Database } from '../platform/database.ts';
import { pageNewestFirst } from '../platform/http/paging.ts';
import { instantOrNull } from '../platform/queries.ts';
import { temperaments } from './rules/kinds.ts';
import { isSilenced } from './rules/lifecycle.ts';
import type { AlertRow } from './tables.ts';

export function presentAlert(row: AlertRow, now: Date): Alert {
  const { id, kind, title, detail, link, count, devices } = row;
  return {
    id,
    kind,
    subject: row.subject || null,
    severity: temperaments[kind].severity,
    state: row.resolved_at ? 'resolved' : 'open',
    title,
    detail,
    link,
    count,
    devices,
    openedAt: (row.opened_at ?? row.first_seen_at).toISOString(),
    clearSince: instantOrNull(row.clear_since),
    resolvedAt: instantOrNull(row.resolved_at),
    acknowledgedAt: instantOrNull(row.acknowledged_at),
    acknowledgedBy: row.acknowledged_by,
    silencedUntil: isSilenced(row, now) ? instantOrNull(row.silenced_until) : null,
  };
}

export function openedAlerts(db: Database) {
  return db.selectFrom('alerts').selectAll().where('opened_at', 'is not', null);
}

export async function listAlerts(db: Database, query: AlertQuery, now: Date) {
  const { state, kind } = query;
  let alerts = openedAlerts(db);
  if (state) alerts = alerts.where('resolved_at', state === 'open' ? 'is' : 'is not', null);
  if (kind) alerts = alerts.where('kind', '=', kind);
  return pageNewestFirst(alerts, query, (row) => presentAlert(row, now));
}

export async function readRecipients(db: Database): Promise<string[]> {
  const settings = await db
    .selectFrom('alert_settings')
    .select('recipients')
    .executeTakeFirstOrThrow();
  return settings.recipients;
}
