import {
  type HoldReview,
  type HoldReviewResult,
  MAX_HOLDS_PER_REVIEW,
} from '@sublet/schemas/http/holds';
import type { Database } from '../../platform/database.ts';
import { openLedgers } from '../store/open-ledgers.ts';
import { saveLedgers } from '../store/save-ledgers.ts';
import { selectHolds } from './queries.ts';

const NO_LONGER_HELD = 'It is no longer held: it was reviewed, or a later report changed it.';

function findHolds(db: Database, { ids, ...filter }: Omit<HoldReview, 'decision'>) {
  return (
    selectHolds(db, filter)
      .$if(ids !== undefined, (holds) => holds.where('holds.id', 'in', ids ?? []))
      // Acceptable ones first, so that a repeated review always gets further.
      .orderBy('cannot_accept', (order) => order.nullsFirst())
      .orderBy('holds.id')
      .limit(MAX_HOLDS_PER_REVIEW + 1)
      .execute()
  );
}

/** Accepts or discards holds, in `db`'s transaction. */
export async function reviewHolds(db: Database, review: HoldReview): Promise<HoldReviewResult> {
  const matched = await findHolds(db, review);
  const chosen = matched.slice(0, MAX_HOLDS_PER_REVIEW);

  const epochsByDevice = new Map<string, Set<string>>();
  for (const { device_id, epoch } of chosen) {
    epochsByDevice.set(device_id, (epochsByDevice.get(device_id) ?? new Set<string>()).add(epoch));
  }
  const open = await openLedgers(db, epochsByDevice);

  // Ingest or another reviewer may have got there before the locks were taken.
  const chosenIds = chosen.map(({ id }) => id);
  const current = chosenIds.length > 0 ? await findHolds(db, { ...review, ids: chosenIds }) : [];
  const currentIds = new Set(current.map(({ id }) => id));
  const skipped = [...new Set(review.ids ?? chosenIds)]
    .filter((id) => !currentIds.has(id))
    .map((id) => ({ id, reason: NO_LONGER_HELD }));

  let reviewed = 0;
  let ticks = 0n;
  for (const hold of current) {
    if (review.decision === 'accept' && hold.cannot_accept !== null) {
      skipped.push({ id: hold.id, reason: hold.cannot_accept });
      continue;
    }
    const held = { epoch: hold.epoch, task: hold.task_id, tier: hold.tier_id };
    const heldTicks = open.get(hold.device_id)?.ledger.review(held, review.decision);
    if (heldTicks === undefined) throw new Error(`Hold ${hold.id} is missing from its mark`);
    reviewed += 1;
    ticks += BigInt(heldTicks);
  }

  await saveLedgers(db, [...open.values()]);
  const more = matched.length > chosen.length && reviewed === chosen.length;
  return { reviewed, ticks: String(ticks), skipped, more };
}
