import { type Receipt, UNKNOWN_EPOCH, type UsageRow } from '@sublet/schemas/evidence';
import type { UnprovenReason } from '@sublet/schemas/http/proof';
import { sumOfUnits } from '../../pricing/rules/exact.ts';

/** How many of a row's ticks are proven, and why the rest are not; or why the row is false. */
export type RowVerdict = { proven: bigint; reason: UnprovenReason } | { fault: string };

export type FindReceipt = (row: UsageRow) => Receipt | undefined;

export function ticksIn(row: UsageRow): bigint {
  return sumOfUnits(Object.values(row.ticks).map(BigInt));
}

export function within(most: bigint, value: bigint): bigint {
  const capped = value < most ? value : most;
  return capped > 0n ? capped : 0n;
}

function subjectOf({ device, epoch, task }: Receipt | UsageRow): string {
  return `${device} ${epoch} ${task}`;
}

/** Finds the earliest receipt that covers all of a row's reports, or else the latest before it. */
export function indexReceipts(receipts: readonly Receipt[]): FindReceipt {
  const bySubject = new Map<string, Receipt[]>();
  for (const receipt of receipts.toSorted((a, b) => a.seq - b.seq)) {
    const earlier = bySubject.get(subjectOf(receipt));
    if (earlier) earlier.push(receipt);
    else bySubject.set(subjectOf(receipt), [receipt]);
  }
  return (row) => {
    const inOrder = bySubject.get(subjectOf(row));
    return inOrder?.find(({ seq }) => seq >= row.lastSeq) ?? inOrder?.at(-1);
  };
}

/** A receipt signs an epoch's total so far, which every invoice of that epoch draws on. */
export function judgeRow(row: UsageRow, receipt: Receipt | undefined): RowVerdict {
  const ticks = ticksIn(row);
  const before = BigInt(row.billedBefore);
  if (ticks < 0n || before < 0n) return { fault: 'It bills fewer than no ticks.' };
  if (row.epoch === UNKNOWN_EPOCH) return { proven: 0n, reason: 'before_epochs' };
  if (!receipt) return { proven: 0n, reason: 'no_receipt' };

  const signed = BigInt(receipt.tiers.find(({ tier }) => tier === row.tier)?.ticks ?? 0);
  if (receipt.seq >= row.lastSeq && signed < before + ticks) {
    const earlier = before > 0n ? `, and ${before} were before` : '';
    const billed = `${ticks} ticks are billed here${earlier}`;
    return { fault: `${billed}, but the device signed for ${signed} in receipt ${receipt.seq}.` };
  }
  return { proven: within(ticks, signed - before), reason: 'after_last_receipt' };
}
