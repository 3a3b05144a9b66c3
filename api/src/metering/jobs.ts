import { repeat } from '../platform/repeat.ts';
import type { Running, Services } from '../platform/services.ts';
import { foldJournals } from './store/rollups.ts';

/** Longer merges more of a device's reports into one write; shorter keeps queries' scans small. */
const FOLD_EVERY_MS = 15_000;

export function startJournalFolding({ db, log }: Services): Running {
  return repeat({ name: 'Folding usage', restMs: FOLD_EVERY_MS, log }, () => foldJournals(db));
}
