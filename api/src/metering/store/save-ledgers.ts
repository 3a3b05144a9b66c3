import type { LiveTopic } from '@sublet/schemas/http/common';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { SLICE_SLACK_MS } from '../rules/limits.ts';
import { saveInventories } from './inventories.ts';
import type { OpenLedger } from './open-ledgers.ts';
import { addToRollups } from './rollups.ts';
import { given, instantIn } from './rows.ts';

async function saveStates(db: Database, open: OpenLedger[]): Promise<void> {
  const rows = open.map(({ deviceId, ledger: { state } }) => ({
    id: deviceId,
    presence: state.live.link.presence,
    overdueAtMs: state.live.link.overdueAtMs,
    lastSeenAtMs: state.live.link.lastSeenAtMs,
    clockFlagged: state.live.clockFlagged,
    reportedVersion: state.live.latest?.desiredVersion,
    banned: state.live.banned.length > 0 ? state.live.banned : null,
    state,
  }));
  const states = given(rows, {
    id: 'text',
    presence: 'text',
    overdueAtMs: 'bigint',
    lastSeenAtMs: 'bigint',
    clockFlagged: 'boolean',
    reportedVersion: 'bigint',
    banned: 'jsonb',
    state: 'json',
  });
  await sql`
    UPDATE device_states SET
      presence = given.presence,
      overdue_at = ${instantIn('overdueAtMs')},
      last_seen_at = ${instantIn('lastSeenAtMs')},
      clock_flagged = "clockFlagged",
      reported_version = coalesce("reportedVersion", reported_version),
      banned = given.banned,
      state = given.state
    FROM ${states} WHERE device_id = given.id`.execute(db);
}

async function saveEpochs(db: Database, open: OpenLedger[]): Promise<void> {
  const rows = open.flatMap(({ deviceId, ledger }) =>
    [...ledger.changedEpochs].map(([epoch, state]) => ({ deviceId, epoch, state })),
  );
  if (rows.length === 0) return;
  await sql`
    INSERT INTO epochs (device_id, epoch, state)
    SELECT * FROM ${given(rows, { deviceId: 'text', epoch: 'text', state: 'json' })}
    ON CONFLICT (device_id, epoch) DO UPDATE SET state = excluded.state`.execute(db);
}

function marksNearHolds({ deviceId, ledger }: OpenLedger) {
  return [...ledger.epochsWithHolds].flatMap((epoch) => {
    const marks = ledger.changedEpochs.get(epoch)?.marks ?? [];
    return marks.map(({ task, tier, ticks, hold }) => ({
      deviceId,
      epoch,
      task,
      tier,
      cause: hold?.cause,
      reportedTicks: hold?.reported.ticks,
      markTicks: ticks,
      fromMs: hold?.span.fromMs,
      toMs: hold?.span.toMs,
    }));
  });
}

/**
 * The review list mirrors the holds in the marks. A hold keeps its id while it only grows with time.
 * Any other change gives it a new one, so that nobody accepts by id what they did not see.
 */
async function saveHolds(db: Database, open: OpenLedger[]): Promise<void> {
  const rows = open.flatMap(marksNearHolds);
  if (rows.length === 0) return;
  const marks = given(rows, {
    deviceId: 'text',
    epoch: 'text',
    task: 'text',
    tier: 'text',
    cause: 'text',
    reportedTicks: 'bigint',
    markTicks: 'bigint',
    fromMs: 'bigint',
    toMs: 'bigint',
  });
  await sql`
    WITH marks AS (SELECT * FROM ${marks}),
    cleared AS (
      DELETE FROM holds USING marks
      WHERE marks.cause IS NULL AND device_id = "deviceId" AND holds.epoch = marks.epoch
        AND task_id = task AND tier_id = tier
    )
    INSERT INTO holds
      (device_id, epoch, task_id, tier_id, cause, reported_ticks, mark_ticks, span_from, span_to)
    SELECT "deviceId", epoch, task, tier, cause, "reportedTicks", "markTicks",
      ${instantIn('fromMs')}, ${instantIn('toMs')}
    FROM marks WHERE cause IS NOT NULL
    ON CONFLICT (device_id, epoch, task_id, tier_id) DO UPDATE SET
      id = CASE
        WHEN holds.cause = excluded.cause AND excluded.reported_ticks - holds.reported_ticks
          <= extract(epoch FROM excluded.span_to - holds.span_to) * 1000 + ${SLICE_SLACK_MS}
        THEN holds.id ELSE excluded.id END,
      cause = excluded.cause,
      reported_ticks = excluded.reported_ticks,
      mark_ticks = excluded.mark_ticks,
      span_from = excluded.span_from,
      span_to = excluded.span_to`.execute(db);
}

async function saveUnbilled(db: Database, open: OpenLedger[]): Promise<void> {
  const rows = open.flatMap(({ deviceId, ledger }) =>
    ledger.unbilled.map((unbilled) => ({ deviceId, ...unbilled })),
  );
  if (rows.length === 0) return;
  await sql`
    INSERT INTO unbilled_ticks (device_id, task_id, reason, ticks)
    SELECT "deviceId", task, reason, sum(ticks)
    FROM ${given(rows, { deviceId: 'text', task: 'text', reason: 'text', ticks: 'bigint' })}
    GROUP BY 1, 2, 3
    ON CONFLICT (device_id, task_id, reason) DO UPDATE
    SET ticks = unbilled_ticks.ticks + excluded.ticks, last_at = now()`.execute(db);
}

async function saveEvents(db: Database, open: OpenLedger[]): Promise<void> {
  const rows = open.flatMap(({ deviceId, ledger }) =>
    ledger.events.map(({ atMs, kind, task, message, trap, program, origin }) => ({
      deviceId,
      atMs,
      epoch: origin?.epoch,
      eventId: origin?.id,
      kind,
      task,
      message,
      trap,
      program,
    })),
  );
  if (rows.length === 0) return;
  const events = given(rows, {
    deviceId: 'text',
    atMs: 'bigint',
    epoch: 'text',
    eventId: 'text',
    kind: 'text',
    task: 'text',
    message: 'text',
    trap: 'text',
    program: 'text',
  });
  await sql`
    INSERT INTO device_events
      (device_id, at, epoch, event_id, kind, task_id, message, trap, program_id)
    SELECT "deviceId", ${instantIn('atMs')}, epoch, "eventId", kind, task, message, trap, program
    FROM ${events}
    ON CONFLICT DO NOTHING`.execute(db);
}

/** Writes all that the ledgers gathered, in the transaction that opened them. */
export async function saveLedgers(db: Database, open: OpenLedger[]): Promise<void> {
  await saveStates(db, open);
  await saveEpochs(db, open);
  await saveHolds(db, open);
  await saveUnbilled(db, open);
  await saveEvents(db, open);
  await saveInventories(db, open);

  const topics: LiveTopic[] = ['devices'];
  if (open.some(({ ledger }) => ledger.changedEpochs.size > 0)) topics.push('usage');
  if (open.some(({ ledger }) => ledger.epochsWithHolds.size > 0)) topics.push('holds');
  await announce(db, topics);

  // Last, because other transactions wait from here until this one commits.
  await addToRollups(db, open);
}
