import { sql } from 'kysely';
import { announce } from '../../platform/live.ts';
import { given } from '../../platform/rows.ts';
import type { Work } from '../offers.ts';

export interface Entry {
  device: string;
  kind: 'update_offered' | 'update_succeeded' | 'update_failed' | 'update_resting';
  message: string;
}

export async function addToTimelines({ db, now }: Work, entries: Entry[]): Promise<void> {
  if (entries.length === 0) return;
  await sql`
    INSERT INTO device_events (device_id, at, kind, message)
    SELECT device, ${now}, kind, message
    FROM ${given(entries, { device: 'text', kind: 'text', message: 'text' })}`.execute(db);
  await announce(db, ['devices']);
}
