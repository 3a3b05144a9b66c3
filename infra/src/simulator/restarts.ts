import { MINUTE_MS, SECOND_MS } from '@sublet/schemas/durations';
import type { Random } from './random.ts';
import { chanceWithin } from './time.ts';

export type Restart = 'reboot' | 'power_loss';

export interface RestartRates {
  rebootsPerDay: number;
  powerLossesPerDay: number;
}

export const RESTARTS: Record<Restart, { downMs: number; message: string }> = {
  reboot: { downMs: 2 * SECOND_MS, message: 'Started after a software reset.' },
  power_loss: { downMs: 20 * MINUTE_MS, message: 'Started after losing power.' },
};

/** The restart that happens within the span, if one does. */
export function drawRestart(rates: RestartRates, spanMs: number, random: Random) {
  const happens = (perDay: number) => random.chance(chanceWithin(spanMs, perDay));
  if (happens(rates.powerLossesPerDay)) return 'power_loss';
  return happens(rates.rebootsPerDay) ? 'reboot' : undefined;
}
