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
  /** Present when they are to be billed. */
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
  if (decision === 'discard') return settlement;

  const placed = clip(placementsOf(device, mark.task), span);
  const over = placed.length > 0 ? placed : [whileKnown(span, device)];
  return { ...settlement, usage: usageOf(origin, mark, reported, settlement.ticks, over) };
}
