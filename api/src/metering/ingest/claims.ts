import type pg from 'pg';
import { openSession } from '../../platform/database.ts';

/** A process that hangs for this long loses its sessions to the others. */
export const SILENCE_LIMIT_MS = 30_000;

export function sessionName(number: number): string {
  return `ingest-${number}`;
}

export function sessionLock(number: number): string {
  return `sublet:${sessionName(number)}`;
}

/**
 * This process's right to use sessions at the broker. Two connections under one name would evict
 * each other for ever, so each name has a lock, which ends with the process.
 */
export class Claims {
  private readonly connection: pg.Client;

  private constructor(connection: pg.Client) {
    this.connection = connection;
  }

  static async open(databaseUrl: string, onLost: () => void): Promise<Claims> {
    return new Claims(await openSession(databaseUrl, onLost));
  }

  /** The name of the group, and the numbers of all sessions, claimed or not. */
  async survey(): Promise<{ group: string; numbers: number[] }> {
    const { rows } = await this.connection.query<{ group: string; numbers: number[] }>(
      `SELECT name AS group, ARRAY(SELECT number FROM ingest_sessions ORDER BY number) AS numbers,
         set_config('idle_session_timeout', $1, false)
       FROM ingest_group`,
      [SILENCE_LIMIT_MS],
    );
    const [survey] = rows;
    if (!survey) throw new Error('The table ingest_group is empty');
    return survey;
  }

  /** A session is on record before the broker hears of it, so none can be forgotten. */
  async tryToClaim(number: number): Promise<boolean> {
    const { rows } = await this.connection.query<{ claimed: boolean }>(
      'SELECT pg_try_advisory_lock(hashtext($1)) AS claimed',
      [sessionLock(number)],
    );
    if (!rows[0]?.claimed) return false;
    const known = await this.connection.query('SELECT FROM ingest_sessions WHERE number = $1', [
      number,
    ]);
    if (known.rowCount === 0) {
      await this.connection.query('INSERT INTO ingest_sessions VALUES ($1)', [number]);
    }
    return true;
  }

  async claimLowestFree(): Promise<number> {
    let number = 0;
    while (!(await this.tryToClaim(number))) number++;
    return number;
  }

  async forget(number: number): Promise<void> {
    await this.connection.query('DELETE FROM ingest_sessions WHERE number = $1', [number]);
    await this.connection.query('SELECT pg_advisory_unlock(hashtext($1))', [sessionLock(number)]);
  }

  close(): Promise<void> {
    return this.connection.end();
  }
}
