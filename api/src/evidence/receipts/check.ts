import { receiptFactsIn } from '@sublet/schemas/mqtt/report';
import {
  type ReceiptFacts,
  receiptStatement,
  type ReportedReceipt,
} from '@sublet/schemas/mqtt/signed';
import type { FindSigner } from '../../fleet/certificates/signers.ts';
import type { SignedRow } from '../../metering/signed/consumer.ts';
import type { RefusedMessage } from '../../metering/store/refusals.ts';

export interface GoodReceipt extends ReceiptFacts {
  signature: string;
  certificateSerial: string;
  receivedAt: Date;
}

export function checkReceipt(
  { deviceId, receivedAt, body }: SignedRow<'receipts'>,
  receipt: ReportedReceipt,
  findSigner: FindSigner,
): GoodReceipt | RefusedMessage {
  const facts = receiptFactsIn(deviceId, body, receipt);
  const statement = receiptStatement(facts);
  const { task, signature } = receipt;

  function refused(cause: RefusedMessage['cause'], fault: string): RefusedMessage {
    const detail =
      `The receipt for task "${task}" in report ${body.seq} of epoch "${body.epoch}" ${fault}. ` +
      'The report was taken, but this receipt proves none of its usage.';
    // With the statement as the sample, a firmware's author sees what should have been signed.
    return { deviceId, cause, detail, payload: statement };
  }

  if (facts.tiers.length === 0) {
    return refused('receipt_without_entry', 'has no entry among the tasks of that report');
  }
  const certificateSerial = findSigner({ deviceId, statement, signature, receivedAt });
  if (certificateSerial === undefined) {
    return refused('receipt_signature', 'is not this statement signed by a key of this device');
  }
  return { ...facts, signature, certificateSerial, receivedAt };
}
