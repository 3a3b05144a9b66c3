import type { DeviceFacts } from './epoch.ts';
import { CLOCK_TOLERANCE_MS } from './limits.ts';

/** No report of this device can be older. */
export function earliestInstantMs(device: DeviceFacts): number {
  return Math.min(device.enrolledAtMs, device.placements[0]?.fromMs ?? Infinity);
}

/** Dates a report by the device's clock where that is believable, and otherwise at receipt. */
export function dateReport(
  timeMs: number | null | undefined,
  known: { receivedAtMs: number; previousInstantMs: number | undefined; device: DeviceFacts },
): { instantMs: number; clockFlagged: boolean } {
  const { receivedAtMs, previousInstantMs = -Infinity, device } = known;
  if (timeMs == null) return { instantMs: receivedAtMs, clockFlagged: false };

  const clockFlagged =
    timeMs > receivedAtMs + CLOCK_TOLERANCE_MS ||
    timeMs < previousInstantMs - CLOCK_TOLERANCE_MS ||
    timeMs < earliestInstantMs(device);
  return { instantMs: clockFlagged ? receivedAtMs : Math.floor(timeMs), clockFlagged };
}
