import { repeat } from '../platform/repeat.ts';
import type { Running, Services } from '../platform/services.ts';
import { relistPrograms } from './relist.ts';
import { shrinkReservations } from './shrink.ts';

const UPKEEP_EVERY_MS = 30_000;

export function startProgramUpkeep({ db, log }: Services): Running {
  return repeat({ name: 'Program upkeep', restMs: UPKEEP_EVERY_MS, log }, async () => {
    await relistPrograms(db, new Date(), log);
    await shrinkReservations(db, new Date());
  });
}
