import type { ClosedMonth } from '@sublet/schemas/http/month-end';
import type { Logger } from 'pino';
import { foldJournals } from '../../metering/store/rollups.ts';
import { recordAudit } from '../../platform/audit.ts';
import type { Database } from '../../platform/database.ts';
import { Problem } from '../../platform/http/problem.ts';
import { announce } from '../../platform/live.ts';
import { lastVoided } from '../bills/books.ts';
import { readOpenDrafts } from './drafts.ts';
import { finalise, requireEnded } from './finalise.ts';
import { type OpenDraft, readWarnings } from './warnings.ts';

export interface Closing {
  now: Date;
  /** With nobody looking, a doubtful draft is left alone. */
  automatic: boolean;
  actor: string;
  address?: string | undefined;
  log?: Logger;
}

async function reasonToLeave(db: Database, { account, draft }: OpenDraft, month: string) {
  const voided = await lastVoided(db, account.id, month);
  if (voided) return `${voided} was voided, so a person should issue the next.`;

  const warnings = (await readWarnings(db, month, [{ account, draft }])).get(account.id) ?? [];
  return warnings.find(({ stops }) => stops !== 'nothing')?.message;
}

function finaliseAudited(db: Database, tenant: string, month: string, closing: Closing) {
  const { now, actor, address } = closing;
  return db.transaction().execute(async (trx) => {
    const { invoice, isNew, change } = await finalise(trx, { tenant, month }, now);
    if (!isNew) return undefined;
    await recordAudit(trx, { ...change, action: 'invoice.finalise', actor, address });
    await announce(trx, ['billing']);
    return invoice;
  });
}

/** Finalises every open draft of a month. Each has its own transaction, and fails alone. */
export async function closeMonth(db: Database, month: string, closing: Closing) {
  requireEnded(month, closing.now);
  // Overfull hours are found as usage is folded.
  if (closing.automatic) await foldJournals(db);

  const closed: ClosedMonth = { finalised: [], skipped: [] };
  for (const open of await readOpenDrafts(db, null, month, closing.now)) {
    const tenant = open.account.id;
    try {
      const reason = closing.automatic ? await reasonToLeave(db, open, month) : undefined;
      if (reason !== undefined) throw new Problem(409, reason);
      const invoice = await finaliseAudited(db, tenant, month, closing);
      if (invoice) closed.finalised.push({ tenant, ...invoice });
    } catch (error) {
      closed.skipped.push({ tenant, reason: explain(error, closing) });
    }
  }
  return closed;
}

function explain(error: unknown, { log }: Closing): string {
  if (error instanceof Problem) return error.errors?.[0]?.message ?? error.message;
  log?.error({ err: error }, 'A draft could not be finalised');
  return "It failed. The cause is in the server's log.";
}
