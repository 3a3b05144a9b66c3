import type { LiveTopic } from '@sublet/schemas/http/common';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { instantIn } from '../../platform/rows.ts';
import { Columns } from './columns.ts';
import { JournalEntries } from './journals.ts';
import type { OpenLedger } from './open-ledgers.ts';
import { RareWrites } from './rare-writes.ts';

/**
 * All that one transaction's ledgers have to write. A ledger is turned into text as it is added:
 * its objects would otherwise outlive the wait for the database, and then cost the most to collect.
 */
export class LedgerWrites {
  private readonly states = new Columns({
    id: 'text',
    presence: 'text',
    overdueAtMs: 'bigint',
    lastSeenAtMs: 'bigint',
    clockFlagged: 'boolean',
    reportedVersion: 'bigint',
    banned: 'jsonb',
    state: 'json',
  });
  private readonly epochs = new Columns({ deviceId: 'text', epoch: 'text', state: 'json' });
  private readonly journal = new JournalEntries();
  private readonly rare = new RareWrites();

  add(open: OpenLedger): void {
    const { state, changedEpochs } = open.ledger;
    const { link, clockFlagged, latest, banned } = state.live;
    this.states.add(
      open.deviceId,
      link.presence,
      link.overdueAtMs,
      link.lastSeenAtMs,
      clockFlagged,
      latest?.desiredVersion,
      banned.length > 0 ? JSON.stringify(banned) : null,
      JSON.stringify(state),
    );
    for (const [id, epoch] of changedEpochs) {
      this.epochs.add(open.deviceId, id, JSON.stringify(epoch));
    }

    this.journal.add(open);
    this.rare.add(open);
  }

  /** In the transaction that locked the ledgers' devices. */
  async save(db: Database): Promise<void> {
    const topics: LiveTopic[] = ['devices'];
    if (this.epochs.rowCount > 0) topics.push('usage');
    if (this.rare.touchesHolds) topics.push('holds');
    if (this.rare.hasSigned) topics.push('signed');

    await this.saveStates(db);
    await this.saveEpochs(db);
    await this.rare.save(db);
    await announce(db, topics);
    await this.journal.save(db);
  }

  private async saveStates(db: Database): Promise<void> {
    if (this.states.rowCount === 0) return;
    await sql`
      UPDATE device_states SET
        presence = given.presence,
        overdue_at = ${instantIn('overdueAtMs')},
        last_seen_at = ${instantIn('lastSeenAtMs')},
        clock_flagged = "clockFlagged",
        reported_version = coalesce("reportedVersion", reported_version),
        banned = given.banned,
        state = given.state
      FROM ${this.states.take()} WHERE device_id = given.id`.execute(db);
  }

  private async saveEpochs(db: Database): Promise<void> {
    if (this.epochs.rowCount === 0) return;
    await sql`
      INSERT INTO epochs (device_id, epoch, state) SELECT * FROM ${this.epochs.take()}
      ON CONFLICT (device_id, epoch) DO UPDATE SET state = excluded.state`.execute(db);
  }
}

/** Writes all that the ledgers gathered, in the transaction that opened them. */
export async function saveLedgers(db: Database, open: OpenLedger[]): Promise<void> {
  const writes = new LedgerWrites();
  for (const one of open) writes.add(one);
  await writes.save(db);
}
