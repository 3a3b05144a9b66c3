import { MINUTE_MS } from '@sublet/schemas/durations';
import type { Database } from '../platform/database.ts';
import { repeat } from '../platform/repeat.ts';
import type { Running, Services } from '../platform/services.ts';

const SWEEP_EVERY_MS = 10 * MINUTE_MS;

/** Only frees space: whatever has expired is refused whether or not it has been swept. */
async function sweepExpired(db: Database, now: Date): Promise<void> {
  await db.deleteFrom('sessions').where('expires_at', '<=', now).execute();
  await db.deleteFrom('invitations').where('expires_at', '<=', now).execute();
  await db.deleteFrom('password_guesses').where('expire', '<=', String(now.getTime())).execute();
}

export function startAccessSweep({ db, log }: Services): Running {
  const job = { name: 'Sweeping expired sessions', restMs: SWEEP_EVERY_MS, log };
  return repeat(job, () => sweepExpired(db, new Date()));
}
