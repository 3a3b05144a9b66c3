import type pg from 'pg';
import { StackError } from '../system/errors.ts';

/** The last numbers that were issued before the loss, where they are past the backup's. */
export interface LastNumbers {
  lastInvoice?: number;
  lastCreditNote?: number;
}

/** Keeps a number that a tenant already holds from being given to another document. */
export async function skipIssuedNumbers(client: pg.Client, given: LastNumbers): Promise<void> {
  const kinds = [
    { kind: 'invoice', flag: '--last-invoice', last: given.lastInvoice },
    { kind: 'credit_note', flag: '--last-credit-note', last: given.lastCreditNote },
  ];
  for (const { kind, flag, last } of kinds) {
    if (last === undefined) continue;
    const { rowCount } = await client.query(
      'UPDATE document_numbers SET last_number = $2 WHERE kind = $1 AND last_number <= $2',
      [kind, last],
    );
    if (rowCount === 0) throw new StackError(`${flag}: the backup has numbers past ${last}.`);
  }
}
