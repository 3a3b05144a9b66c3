import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import type { CutRecord } from '../../platform/kept-from.ts';

const DEVICES_PER_PAGE = 200;

export interface Sweep {
  db: Database;
  /** No statement removes more, so none holds its locks for long. */
  batchRows: number;
  /** Asked before each statement. */
  mayGoOn: () => Promise<boolean>;
}

/** Repeats a statement that removes a batch and gives its `count`, until one comes up short. */
export async function inBatches(sweep: Sweep, statement: RawBuilder<{ count: number }>) {
  let total = 0;
  while (await sweep.mayGoOn()) {
    const count = (await statement.execute(sweep.db)).rows[0]?.count ?? 0;
    total += count;
    if (count < sweep.batchRows) break;
  }
  return total;
}

/** The large tables are keyed by device first, so that is the cheap way through them. */
export async function forAllDevices(
  sweep: Sweep,
  statementFor: (deviceIds: string[]) => RawBuilder<{ count: number }>,
): Promise<number> {
  let total = 0;
  let after: string | undefined = '';
  while (after !== undefined && (await sweep.mayGoOn())) {
    const page: { id: string }[] = await sweep.db
      .selectFrom('devices')
      .select('id')
      .where('id', '>', after)
      .orderBy('id')
      .limit(DEVICES_PER_PAGE)
      .execute();
    if (page.length > 0) total += await inBatches(sweep, statementFor(page.map(({ id }) => id)));
    after = page.at(-1)?.id;
  }
  return total;
}

/** Moves the start of a record on, if `removed` has a row. For the statement that removes them. */
export function noteCut(record: CutRecord, start: Date, removed = sql`SELECT FROM removed`) {
  const column = sql.ref(`${record}_kept_from`);
  return sql`
    UPDATE retention SET ${column} = ${start}
    WHERE coalesce(${column} < ${start}, true) AND EXISTS (${removed})`;
}
