import { DAY_MS, HOUR_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import type { Logger } from 'pino';
import { type Database, isDatabaseUnavailable, sqlStateOf } from '../../platform/database.ts';
import { Doorbell } from '../../platform/doorbell.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { pause, repeat } from '../../platform/repeat.ts';
import type { Running, Services } from '../../platform/services.ts';
import type { SignedBodies, SignedKind } from '../rules/signed.ts';
import { saveRefusals } from '../store/refusals.ts';

const ROWS_PER_BATCH = 200;
/** Lets a trickle of rows share a transaction. */
const MIN_REST_MS = 100;
const REST_AFTER_FAILURE_MS = 1000;
const LOOK_ANYWAY_MS = 30_000;
const RETRY_AFTER_MS = HOUR_MS;
/** Long enough to mend a fault of ours before it loses anything. */
const GIVE_UP_AFTER_MS = 30 * DAY_MS;
/** A process that hangs must not keep the others from their turn. */
const FREE_LOCK_IF_HUNG = sql`SET LOCAL idle_in_transaction_session_timeout = '60s'`;
/** A deadlock, a lock not had in time, or a cancelled statement: no row's fault. */
const PASSING_SQL_STATES = /^(40|55P03|57)/;

export interface SignedRow<Kind extends SignedKind> {
  id: string;
  deviceId: string;
  receivedAt: Date;
  body: SignedBodies[Kind];
}

export interface SignedConsumer<Kind extends SignedKind, Result> {
  kind: Kind;
  /** For the log and the metrics. */
  name: string;
  /** Gets rows in order of arrival. If it throws, its writes are undone and it gets fewer. */
  handle: (trx: Database, rows: SignedRow<Kind>[]) => Promise<Result>;
  onCommitted?: (result: Result) => void;
}

/** One process at a time has a kind's rows, which keeps them in order. The others get none. */
async function claimRows<Kind extends SignedKind>(trx: Database, kind: Kind) {
  await FREE_LOCK_IF_HUNG.execute(trx);
  const turn = await sql`
    SELECT WHERE pg_try_advisory_xact_lock(hashtext(${`sublet:signed-${kind}`}))`.execute(trx);
  if (turn.rows.length === 0) return [];

  const { rows } = await sql<SignedRow<Kind>>`
    SELECT id, device_id AS "deviceId", received_at AS "receivedAt", body FROM signed_inbox
    WHERE kind = ${kind} AND (retry_at IS NULL OR retry_at <= now())
    ORDER BY id LIMIT ${ROWS_PER_BATCH}`.execute(trx);
  return rows;
}

function areRows(kind: SignedKind, rows: { id: string }[]) {
  const ids = rows.map(({ id }) => id);
  return sql<boolean>`kind = ${kind} AND ${isAnyOf('id', ids)}`;
}

async function setAside(trx: Database, kind: SignedKind, row: SignedRow<SignedKind>) {
  const isIt = areRows(kind, [row]);
  if (Date.now() - row.receivedAt.getTime() < GIVE_UP_AFTER_MS) {
    const retryAt = new Date(Date.now() + RETRY_AFTER_MS);
    await trx.updateTable('signed_inbox').set({ retry_at: retryAt }).where(isIt).execute();
    return;
  }
  await trx.deleteFrom('signed_inbox').where(isIt).execute();
  const detail = `A report's ${kind} could not be checked. The log has the cause.`;
  const payload = JSON.stringify(row.body);
  await saveRefusals(trx, [{ deviceId: row.deviceId, cause: 'not_stored', detail, payload }]);
}

/** Halves the rows until one that cannot be handled stands alone, and sets only that aside. */
async function handleAroundFaults<Kind extends SignedKind, Result>(
  trx: Database,
  rows: SignedRow<Kind>[],
  consumer: SignedConsumer<Kind, Result>,
  log: Logger,
): Promise<Result[]> {
  const { kind, handle } = consumer;
  const [first] = rows;
  if (!first) return [];

  await sql`SAVEPOINT handling`.execute(trx);
  try {
    const result = await handle(trx, rows);
    await trx.deleteFrom('signed_inbox').where(areRows(kind, rows)).execute();
    return [result];
  } catch (error) {
    const isPassing = PASSING_SQL_STATES.test(sqlStateOf(error) ?? '');
    if (isPassing || isDatabaseUnavailable(error)) throw error;
    await sql`ROLLBACK TO SAVEPOINT handling`.execute(trx);
    if (rows.length === 1) {
      log.error({ err: error, kind, device: first.deviceId }, 'A signed row could not be checked');
      await setAside(trx, kind, first);
      return [];
    }
  }

  const middle = Math.ceil(rows.length / 2);
  const earlier = await handleAroundFaults(trx, rows.slice(0, middle), consumer, log);
  const later = await handleAroundFaults(trx, rows.slice(middle), consumer, log);
  return [...earlier, ...later];
}

/** Hands one kind of `signed_inbox` rows to a handler, and removes them in the same transaction. */
export function startSignedConsumer<Kind extends SignedKind, Result>(
  { db, log, live }: Pick<Services, 'db' | 'log' | 'live'>,
  consumer: SignedConsumer<Kind, Result>,
): Running {
  const arrival = new Doorbell(live, 'signed');

  /** Gives the number of rows that it took. */
  async function consumeBatch(): Promise<number> {
    const { taken, results } = await db.transaction().execute(async (trx) => {
      const rows = await claimRows(trx, consumer.kind);
      return { taken: rows.length, results: await handleAroundFaults(trx, rows, consumer, log) };
    });
    for (const result of results) consumer.onCommitted?.(result);
    return taken;
  }

  return repeat({ name: consumer.name, restMs: MIN_REST_MS, log }, async (stopping) => {
    let taken = ROWS_PER_BATCH;
    try {
      while (taken === ROWS_PER_BATCH && !stopping.aborted) taken = await consumeBatch();
    } catch (error) {
      // An outage should not fill the log.
      await pause(REST_AFTER_FAILURE_MS, stopping);
      throw error;
    }
    await arrival.wait(LOOK_ANYWAY_MS, stopping);
  });
}
