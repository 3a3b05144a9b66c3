import { sql } from 'kysely';
import { readSigners } from '../../fleet/certificates/signers.ts';
import { type SignedRow, startSignedConsumer } from '../../metering/signed/consumer.ts';
import { type RefusedMessage, saveRefusals } from '../../metering/store/refusals.ts';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { given } from '../../platform/rows.ts';
import type { Running, Services } from '../../platform/services.ts';
import { inSlices } from '../../platform/slices.ts';
import { checkReceipt, type GoodReceipt } from './check.ts';

/** Since the process started. */
export const receiptsByResult = { stored: 0, repeated: 0, refused: 0 };
type Tally = typeof receiptsByResult;

/** Gives the number that were new. Of two for the same report and task, the first stays. */
async function storeReceipts(db: Database, good: GoodReceipt[]): Promise<number> {
  if (good.length === 0) return 0;
  const receipts = given(good, {
    task: 'text',
    device: 'text',
    epoch: 'text',
    seq: 'bigint',
    time: 'bigint',
    program: 'text',
    tiers: 'json',
    signature: 'text',
    certificateSerial: 'text',
    receivedAt: 'timestamptz',
  });
  const { numAffectedRows } = await sql`
    INSERT INTO receipts (
      task_id, device_id, epoch, seq, time_ms, program_sha256, tiers,
      signature, certificate_serial, received_at
    )
    SELECT task, device, epoch, seq, time, decode(program, 'hex'), tiers,
      decode(signature, 'hex'), "certificateSerial", "receivedAt"
    FROM ${receipts}
    ON CONFLICT DO NOTHING`.execute(db);
  return Number(numAffectedRows ?? 0);
}

async function takeReceipts(db: Database, rows: SignedRow<'receipts'>[]): Promise<Tally> {
  const findSigner = await readSigners(db, [...new Set(rows.map(({ deviceId }) => deviceId))]);
  const sent = rows.flatMap((row) => row.body.receipts.map((receipt) => ({ row, receipt })));
  const good: GoodReceipt[] = [];
  const refused: RefusedMessage[] = [];
  // Ingest may share this process.
  for await (const { row, receipt } of inSlices(sent)) {
    const checked = checkReceipt(row, receipt, findSigner);
    if ('cause' in checked) refused.push(checked);
    else good.push(checked);
  }

  const stored = await storeReceipts(db, good);
  await saveRefusals(db, refused);
  if (stored > 0) await announce(db, ['receipts']);
  return { stored, repeated: good.length - stored, refused: refused.length };
}

export function startReceiptChecks(services: Services): Running {
  return startSignedConsumer(services, {
    kind: 'receipts',
    name: 'Checking receipts',
    handle: takeReceipts,
    onCommitted({ stored, repeated, refused }) {
      receiptsByResult.stored += stored;
      receiptsByResult.repeated += repeated;
      receiptsByResult.refused += refused;
    },
  });
}
