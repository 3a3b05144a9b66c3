import { isDeepStrictEqual } from 'node:util';
import type { AlertKind } from '@sublet/schemas/http/alerts';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { announce } from '../platform/live.ts';
import type { Services } from '../platform/services.ts';
import { findSpentBudgets } from './find-budgets.ts';
import {
  findBadClocks,
  findCallFloods,
  findCrashLoops,
  findExpiringCertificates,
  findFloodingDevices,
  findFullDevices,
  findHeldUsage,
  findMismatchedDevices,
  findOverdue,
  findRefusedDevices,
} from './find-devices.ts';
import { findHaltedRollouts } from './find-rollouts.ts';
import { notify } from './notify.ts';
import { findStall, type IngestSigns } from './rules/ingest.ts';
import { advance, firstSeen, type Spell } from './rules/lifecycle.ts';
import type { AlertRow, Finding } from './tables.ts';

type Evaluator = Pick<Services, 'db' | 'config'>;

/** Gives undefined when it cannot tell, which leaves open alerts as they are. */
type Finder = (db: Database) => Promise<Finding[] | undefined>;

function unresolved(db: Database, kind: AlertKind) {
  return db
    .selectFrom('alerts')
    .selectAll()
    .where('kind', '=', kind)
    .where('resolved_at', 'is', null);
}

async function begin(db: Database, finding: Finding, now: Date): Promise<AlertRow> {
  const previous = await db
    .selectFrom('alerts')
    .select('silenced_until')
    .where((eb) => eb.and({ kind: finding.kind, subject: finding.subject }))
    .orderBy('position', 'desc')
    .limit(1)
    .executeTakeFirst();
  return db
    .insertInto('alerts')
    .values(firstSeen(finding, previous?.silenced_until ?? null, now))
    .returningAll()
    .executeTakeFirstOrThrow();
}

async function save(db: Database, id: string, next: Spell | null): Promise<void> {
  if (next) await db.updateTable('alerts').set(next).where('id', '=', id).execute();
  else await db.deleteFrom('alerts').where('id', '=', id).execute();
  if (next?.opened_at) await announce(db, ['alerts']);
}

/** The lock makes a second evaluator wait, and then find the first one's work done. */
async function evaluateKind(evaluator: Evaluator, kind: AlertKind, find: Finder, now: Date) {
  await evaluator.db.transaction().execute(async (db) => {
    await sql`SELECT pg_advisory_xact_lock(hashtext(${`alerts:${kind}`}))`.execute(db);
    const findings = await find(db);
    const bySubject = new Map(findings?.map((finding) => [finding.subject, finding]));

    const rows = await unresolved(db, kind).forUpdate().execute();
    const known = new Set(rows.map(({ subject }) => subject));
    for (const finding of bySubject.values()) {
      if (!known.has(finding.subject)) rows.push(await begin(db, finding, now));
    }

    for (const { id, position, ...spell } of rows) {
      if (findings === undefined && spell.opened_at !== null) continue;
      const { next, notice } = advance(spell, bySubject.get(spell.subject), now);
      if (!isDeepStrictEqual(next, spell)) await save(db, id, next);
      if (next && notice) {
        await notify(db, evaluator.config, { ...next, id, position }, notice, now);
      }
    }
  });
}

/** From a stall's first sign until its alert resolves, silent devices prove nothing. */
async function findOverdueUnlessStalled(db: Database, { committedAt }: IngestSigns) {
  const stalls = await unresolved(db, 'ingest_stalled').execute();
  return stalls.length > 0 || committedAt === null ? undefined : findOverdue(db, committedAt);
}

/** Brings every kind of alert but those below up to date. It is safe to run twice at once. */
export async function evaluateAlerts(evaluator: Evaluator, ingest: IngestSigns, now: Date) {
  const finders: [AlertKind, Finder][] = [
    ['ingest_stalled', () => Promise.resolve(findStall(ingest, now))],
    ['device_overdue', (db) => findOverdueUnlessStalled(db, ingest)],
    ['crash_loop', (db) => findCrashLoops(db, now)],
    ['call_flood', (db) => findCallFloods(db, now)],
    ['held_usage', findHeldUsage],
    ['bad_clock', findBadClocks],
    ['certificate_expiring', (db) => findExpiringCertificates(db, now)],
    ['device_refused', (db) => findRefusedDevices(db, now)],
    ['device_flooding', findFloodingDevices],
    ['attestation_failed', findMismatchedDevices],
  ];

  const failures: unknown[] = [];
  for (const [kind, find] of finders) {
    await evaluateKind(evaluator, kind, find, now).catch((error: unknown) => failures.push(error));
  }
  if (failures.length > 0) throw new AggregateError(failures, 'Some alerts were not evaluated');
}

/** Apart from the rest, because pricing tenants is too much work to do as often. */
export function evaluateBudgetAlerts(evaluator: Evaluator, now: Date): Promise<void> {
  return evaluateKind(evaluator, 'budget', (db) => findSpentBudgets(db, now), now);
}

/** Apart from the rest, because it reads every placement. */
export function evaluateRoomAlerts(evaluator: Evaluator, now: Date): Promise<void> {
  return evaluateKind(evaluator, 'device_full', findFullDevices, now);
}

/** Apart from the rest, so that a halt is told as it happens. */
export function evaluateRolloutAlerts(evaluator: Evaluator, now: Date): Promise<void> {
  return evaluateKind(evaluator, 'rollout_halted', findHaltedRollouts, now);
}
