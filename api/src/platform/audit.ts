import type { Database } from './database.ts';
import { announce } from './live.ts';

export interface Change {
  subject: { type: string; id?: string };
  /** What changed. Never a secret. */
  details?: Record<string, unknown>;
}

export interface AuditEntry extends Change {
  actor: string;
  address?: string | undefined;
  action: string;
}

/** Call it in the transaction that makes the change, so that neither exists without the other. */
export async function recordAudit(db: Database, entry: AuditEntry): Promise<void> {
  await db
    .insertInto('audit_log')
    .values({
      actor: entry.actor,
      address: entry.address ?? null,
      action: entry.action,
      subject_type: entry.subject.type,
      subject_id: entry.subject.id ?? null,
      details: JSON.stringify(entry.details ?? {}),
    })
    .execute();
  await announce(db, ['audit']);
}
