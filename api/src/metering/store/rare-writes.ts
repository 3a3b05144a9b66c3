import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { given, instantIn } from '../../platform/rows.ts';
import type { UnbilledTicks } from '../rules/ledger.ts';
import { SLICE_SLACK_MS } from '../rules/limits.ts';
import type { TimelineEvent } from '../rules/timeline.ts';
import { Columns } from './columns.ts';
import { type ReportedInventory, saveInventories } from './inventories.ts';
import type { OpenLedger } from './open-ledgers.ts';

type OfDevice<Row> = Row & { deviceId: string };
type MarkRow = ReturnType<typeof marksNearHolds>[number];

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
async function saveHolds(db: Database, rows: MarkRow[]): Promise<void> {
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

async function saveUnbilled(db: Database, rows: OfDevice<UnbilledTicks>[]): Promise<void> {
  if (rows.length === 0) return;
  await sql`
    INSERT INTO unbilled_ticks (device_id, task_id, reason, ticks)
    SELECT "deviceId", task, reason, sum(ticks)
    FROM ${given(rows, { deviceId: 'text', task: 'text', reason: 'text', ticks: 'bigint' })}
    GROUP BY 1, 2, 3
    ON CONFLICT (device_id, task_id, reason) DO UPDATE
    SET ticks = unbilled_ticks.ticks + excluded.ticks, last_at = now()`.execute(db);
}

async function saveEvents(db: Database, timeline: OfDevice<TimelineEvent>[]): Promise<void> {
  const rows = timeline.map(({ origin, ...event }) => ({
    ...event,
    epoch: origin?.epoch,
    eventId: origin?.id,
  }));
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

function signedColumns() {
  return new Columns({ kind: 'text', deviceId: 'text', receivedAtMs: 'bigint', body: 'json' });
}

async function saveSigned(db: Database, rows: ReturnType<typeof signedColumns>): Promise<void> {
  if (rows.rowCount === 0) return;
  await sql`
    INSERT INTO signed_inbox (kind, device_id, received_at, body)
    SELECT kind, "deviceId", ${instantIn('receivedAtMs')}, body FROM ${rows.take()}`.execute(db);
}

/** What most reports do not cause: holds, unbilled ticks, events, inventories and signatures. */
export class RareWrites {
  private readonly marks: MarkRow[] = [];
  private readonly unbilled: OfDevice<UnbilledTicks>[] = [];
  private readonly events: OfDevice<TimelineEvent>[] = [];
  private readonly inventories: ReportedInventory[] = [];
  /** As text, since a whole fleet signs at the turn of a month. */
  private readonly signed = signedColumns();

  get touchesHolds(): boolean {
    return this.marks.length > 0;
  }

  get hasSigned(): boolean {
    return this.signed.rowCount > 0;
  }

  add(open: OpenLedger): void {
    const { deviceId, ledger } = open;
    for (const mark of marksNearHolds(open)) this.marks.push(mark);
    for (const unbilled of ledger.unbilled) this.unbilled.push({ deviceId, ...unbilled });
    for (const event of ledger.events) this.events.push({ deviceId, ...event });
    if (ledger.inventory) this.inventories.push({ deviceId, ...ledger.inventory });
    for (const { kind, receivedAtMs, body } of ledger.signed) {
      this.signed.add(kind, deviceId, receivedAtMs, JSON.stringify(body));
    }
  }

  async save(db: Database): Promise<void> {
    await saveHolds(db, this.marks);
    await saveUnbilled(db, this.unbilled);
    await saveEvents(db, this.events);
    await saveInventories(db, this.inventories);
    await saveSigned(db, this.signed);
  }
}
