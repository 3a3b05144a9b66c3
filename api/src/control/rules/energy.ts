import { HOUR_MS } from '@sublet/schemas/durations';
import type { FleetEnergy } from '@sublet/schemas/http/energy';
import type { PowerProfile } from '@sublet/schemas/http/fleet-settings';

export type Profile = PowerProfile & { reportIntervalMs: number };

/** How some of a device's time passed. `elapsedMs` is above zero, and includes the sleep. */
export interface Activity {
  elapsedMs: number;
  sleepMs: number;
  wakeCycles: number;
}

function chargeMah({ elapsedMs, sleepMs, wakeCycles }: Activity, profile: Profile): number {
  const awakeMs = elapsedMs - sleepMs;
  const reportsDue = elapsedMs / profile.reportIntervalMs;
  // A device that sleeps through its interval reports once when it wakes.
  const reports = wakeCycles > 0 ? Math.min(reportsDue, wakeCycles) : reportsDue;
  const radioMs = Math.min(awakeMs, reports * profile.radioMsPerReport);

  const milliampMs =
    (awakeMs - radioMs) * profile.awakeMa + radioMs * profile.radioMa + sleepMs * profile.asleepMa;
  return milliampMs / HOUR_MS;
}

export function averageMa(activity: Activity, profile: Profile): number {
  return chargeMah(activity, profile) / (activity.elapsedMs / HOUR_MS);
}

/** From a full charge. Null on mains. */
export function batteryLifeHours(activity: Activity, profile: Profile): number | null {
  return profile.batteryMah === null ? null : profile.batteryMah / averageMa(activity, profile);
}

/** A tick is a millisecond at the current of a device that is awake. */
export function energyOfTicksMwh(ticks: number, profile: Pick<Profile, 'awakeMa' | 'volts'>) {
  return (ticks / HOUR_MS) * profile.awakeMa * profile.volts;
}

/** Tenants, largest first, have the energy of their ticks. The rest is overhead. */
export function shareEnergy(
  devices: Activity[],
  usage: { tenant: string; ticks: number }[],
  profile: Profile,
): Omit<FleetEnergy, 'shortestLife'> {
  const drawnMah = devices.reduce((sum, activity) => sum + chargeMah(activity, profile), 0);
  const allTicks = usage.reduce((sum, { ticks }) => sum + ticks, 0);
  const leasedMwh = energyOfTicksMwh(allTicks, profile);
  // Ticks can run a slice ahead of the time reported.
  const energyMwh = Math.max(drawnMah * profile.volts, leasedMwh);
  const portion = (mwh: number) => ({ energyMwh: mwh, share: mwh > 0 ? mwh / energyMwh : 0 });

  return {
    energyMwh,
    tenants: usage
      .toSorted((a, b) => b.ticks - a.ticks)
      .map(({ tenant, ticks }) => ({ tenant, ...portion(energyOfTicksMwh(ticks, profile)) })),
    overhead: portion(energyMwh - leasedMwh),
  };
}
