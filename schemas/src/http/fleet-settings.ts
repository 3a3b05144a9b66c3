import { z } from 'zod';
import { DAY_MS } from '../durations.ts';
import { schedulingPolicy } from '../mqtt/desired.ts';
import { wholeBetween } from './common.ts';
import { fleet } from './fleets.ts';
import { sliceMs } from './tiers.ts';

function between(least: number, most: number) {
  const rule = `must be a number from ${least} to ${most}`;
  return z.number(rule).min(least, rule).max(most, rule);
}

const currentMa = between(0.0001, 5000);

const scheduling = z.strictObject({
  policy: schedulingPolicy,
  sliceMs: sliceMs.meta({ description: "Every task's turn under round robin." }),
  roundsPerWake: wholeBetween(1, 1000),
  sleepMs: wholeBetween(0, DAY_MS).meta({ description: 'After each wake. Zero stays awake.' }),
  reportIntervalMs: wholeBetween(1000, DAY_MS),
});
/** The settings that devices are told. */
export type Scheduling = z.infer<typeof scheduling>;

const powerProfile = z.strictObject({
  awakeMa: currentMa,
  radioMa: currentMa.meta({ description: 'The whole current while the radio is on.' }),
  asleepMa: currentMa,
  radioMsPerReport: wholeBetween(0, 600_000),
  batteryMah: wholeBetween(1, 1_000_000).nullable().meta({ description: 'Null is mains.' }),
  volts: between(1, 48),
});
export type PowerProfile = z.infer<typeof powerProfile>;

export const fleetSettings = scheduling
  .extend(powerProfile.shape)
  .refine(({ radioMa, awakeMa }) => radioMa >= awakeMa, {
    path: ['radioMa'],
    error: 'must not be less than the current awake, which it includes',
  });
export type FleetSettings = z.infer<typeof fleetSettings>;

export const fleetWithSettings = z
  .object({
    fleet,
    settings: z.object({ ...scheduling.shape, ...powerProfile.shape }),
    pendingCount: z.int().meta({ description: 'Devices yet to confirm their desired state.' }),
  })
  .meta({ id: 'FleetWithSettings' });
export type FleetWithSettings = z.infer<typeof fleetWithSettings>;
