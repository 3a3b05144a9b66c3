import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';

// A table lock rather than an advisory one: taking it does not start the transaction's snapshot.

/** For issuing, voiding and changing prices, which happen one at a time. Take it before any row. */
export async function lockBooks(db: Database): Promise<void> {
  await sql`LOCK TABLE document_numbers IN EXCLUSIVE MODE`.execute(db);
}

/** Keeps the books as they are, for work that relies on which months are invoiced or priced. */
export async function holdBooks(db: Database): Promise<void> {
  await sql`LOCK TABLE document_numbers IN ROW SHARE MODE`.execute(db);
}
