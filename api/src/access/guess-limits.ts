import type { Response } from 'express';
import { CompiledQuery } from 'kysely';
import { RateLimiterPostgres } from 'rate-limiter-flexible';
import type { Database } from '../platform/database.ts';
import { Problem } from '../platform/http/problem.ts';
import { hashSecret } from './secrets.ts';

const WINDOW_SECONDS = 15 * 60;
const WRONG_GUESSES_ALLOWED = { account: 10, address: 50, currentPassword: 10 };

type Scope = keyof typeof WRONG_GUESSES_ALLOWED;

function limiterFor(db: Database, scope: Scope): RateLimiterPostgres {
  const storeClient = {
    async query({ text, values }: { text: string; values: unknown[] }) {
      const { rows, numAffectedRows } = await db.executeQuery(CompiledQuery.raw(text, values));
      return { rows, rowCount: Number(numAffectedRows ?? rows.length) };
    },
  };
  return new RateLimiterPostgres({
    storeClient,
    storeType: 'pool',
    tableName: 'password_guesses',
    tableCreated: true,
    clearExpiredByTimeout: false,
    keyPrefix: scope,
    points: WRONG_GUESSES_ALLOWED[scope],
    duration: WINDOW_SECONDS,
  });
}

/** People type passwords into the email field, so what was typed is not stored. */
function keyOf(subject: string): string {
  return hashSecret(subject).toString('hex');
}

function tooManyGuesses(response: Response, waitMs: number): Problem {
  const seconds = Math.max(1, Math.ceil(waitMs / 1000));
  response.set('Retry-After', String(seconds));
  return new Problem(429, `Too many wrong passwords. Try again in ${Math.ceil(seconds / 60)} min.`);
}

/**
 * Runs `check` unless a limit is spent. A guess is counted first and refunded unless it proves
 * wrong, so guesses made in parallel cannot pass the limit. `db` must not be a transaction,
 * whose rollback would forget the guess.
 */
export async function limitGuesses(
  { db, response }: { db: Database; response: Response },
  subjects: Partial<Record<Scope, string>>,
  check: () => Promise<boolean>,
): Promise<boolean> {
  const refunds: (() => Promise<unknown>)[] = [];
  let wasWrong = false;
  try {
    for (const [scope, subject] of Object.entries(subjects)) {
      const limiter = limiterFor(db, scope as Scope);
      const { consumedPoints, msBeforeNext } = await limiter.penalty(keyOf(subject));
      refunds.push(() => limiter.reward(keyOf(subject)));
      if (consumedPoints > limiter.points) throw tooManyGuesses(response, msBeforeNext);
    }
    wasWrong = !(await check());
    return !wasWrong;
  } finally {
    if (!wasWrong) await Promise.all(refunds.map((refund) => refund()));
  }
}

export async function forgetGuesses(db: Database, email: string): Promise<void> {
  await limiterFor(db, 'account').delete(keyOf(email));
  await limiterFor(db, 'currentPassword').delete(keyOf(email));
}
