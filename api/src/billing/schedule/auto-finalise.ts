import { DAY_MS } from '@sublet/schemas/durations';
import { addMonths, endOfMonth, monthOf, monthsFromTo } from '@sublet/schemas/months';
import type { Logger } from 'pino';
import type { Database } from '../../platform/database.ts';
import { closeMonth } from '../month-end/close.ts';

const MONTHS_BACK = 12;

/** Oldest first, so that numbers follow the months. */
function monthsPastGrace(graceDays: number, now: Date): string[] {
  const running = monthOf(now);
  const ended = monthsFromTo(addMonths(running, -MONTHS_BACK), addMonths(running, -1));
  return ended.filter((month) => endOfMonth(month).getTime() + graceDays * DAY_MS <= now.getTime());
}

export async function finaliseDueMonths(db: Database, now: Date, log: Logger): Promise<void> {
  const { graceDays } = await db
    .selectFrom('company')
    .select('auto_finalise_after_days as graceDays')
    .executeTakeFirstOrThrow();
  if (graceDays === null) return;

  for (const month of monthsPastGrace(graceDays, now)) {
    const closing = { now, automatic: true, actor: 'automatic finalisation', log };
    const { finalised, skipped } = await closeMonth(db, month, closing);
    if (finalised.length + skipped.length > 0) {
      log.info({ month, finalised: finalised.length, skipped }, 'Automatic finalisation');
    }
  }
}
