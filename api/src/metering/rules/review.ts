import {
  type CountedUsage,
  type DeviceFacts,
  type Hold,
  type Mark,
  type Origin,
  placementsOf,
  raised,
  usageOf,
} from './epoch.ts';
import { whileKnown } from './instant.ts';
import { clip } from './spans.ts';

export type Decision = 'accept' | 'discard';

export interface Settlement {
  mark: Mark;
  /** The ticks that were held. */
  ticks: number;
  /** Present when any of them are to be billed. */
  usage?: CountedUsage;
}

/** Either decision raises the mark, so the same ticks cannot come up again. A fall is dismissed. */
export function settle(
  origin: Origin,
  mark: Mark,
  hold: Hold,
  decision: Decision,
  device: DeviceFacts,
): Settlement {
  const { cause, reported, span } = hold;
  if (cause === 'counter_fell') {
    return { mark: { ...mark, hold: undefined, dismissedTicks: reported.ticks }, ticks: 0 };
  }

  const settlement = { mark: raised(mark, reported), ticks: reported.ticks - mark.ticks };
  const billableTicks = hold.billableTicks ?? settlement.ticks;
  if (decision === 'discard' || billableTicks === 0) return settlement;

  const placed = clip(placementsOf(device, mark.task), span);
  const over = placed.length > 0 ? placed : [whileKnown(span, device)];
  return { ...settlement, usage: usageOf(origin, mark, reported, billableTicks, over) };
}
