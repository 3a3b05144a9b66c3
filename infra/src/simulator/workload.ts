import { DAY_MS, HOUR_MS } from '@sublet/schemas/durations';

/** How a task behaves on a device. */
export interface Workload {
  /** The part of awake time that it wants on an average weekday. */
  share: number;
  /** The UTC hour at which it wants most. */
  peakHour: number;
  /** From 0, the same all day, to 1, nothing twelve hours from the peak. */
  swing: number;
  /** Its demand on Saturday and Sunday, as a multiple. */
  weekend: number;
  crashesPerDay: number;
}

export interface SimulatedTask {
  task: string;
  /** Differs each time that it is placed. */
  placement?: number | undefined;
  tier: string;
  workload: Workload;
  /** It does not run before this. */
  sinceMs?: number;
  /** A ban from the server. `untilMs` is infinite for one with no end. */
  ban?: { cause: string; untilMs: number } | undefined;
}

/** For a task that somebody else places on a simulated device. */
export const ORDINARY_WORKLOAD: Workload = {
  share: 0.1,
  peakHour: 13,
  swing: 0.4,
  weekend: 1,
  crashesPerDay: 0,
};

/** No multiple of a week, so that no two weeks look the same. */
const DRIFT_PERIOD_MS = 17 * DAY_MS;
const DRIFT = 0.12;

function wave(atMs: number, periodMs: number): number {
  return Math.cos((2 * Math.PI * atMs) / periodMs);
}

export function shareWanted(workload: Workload, atMs: number): number {
  const { share, peakHour, swing, weekend } = workload;
  const daily = 1 + swing * wave(atMs - peakHour * HOUR_MS, DAY_MS);
  const weekly = [0, 6].includes(new Date(atMs).getUTCDay()) ? weekend : 1;
  const drift = 1 + DRIFT * wave(atMs - peakHour * DAY_MS, DRIFT_PERIOD_MS);
  return share * daily * weekly * drift;
}
