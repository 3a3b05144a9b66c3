import { errorMessage } from '../system/errors.ts';

export interface Verdict {
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  detail: string;
  /** What to do about it. */
  advice?: string;
}

export interface Finding extends Verdict {
  check: string;
}

export const ok = (detail: string): Verdict => ({ status: 'ok', detail });
export const skipped = (detail: string): Verdict => ({ status: 'skipped', detail });

export function warning(detail: string, advice: string): Verdict {
  return { status: 'warning', detail, advice };
}

export function failed(detail: string, advice: string): Verdict {
  return { status: 'failed', detail, advice };
}

export class Findings {
  readonly list: Finding[] = [];

  /** A check that throws has failed, with `advice`. Gives whether later ones can build on it. */
  async add(check: string, judge: () => Verdict | Promise<Verdict>, advice: string) {
    let verdict: Verdict;
    try {
      verdict = await judge();
    } catch (error) {
      verdict = failed(causeOf(error), advice);
    }
    this.list.push({ check, ...verdict });
    return verdict.status === 'ok' || verdict.status === 'warning';
  }

  skip(check: string, why: string): void {
    this.list.push({ check, ...skipped(why) });
  }
}

/** A name with several addresses fails with one error for each, and no message of its own. */
function causeOf(error: unknown): string {
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  return errorMessage(cause).trim().replaceAll('\n', '; ');
}
