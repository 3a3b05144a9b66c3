import type { DeviceFacts } from './epoch.ts';
import { CLOCK_TOLERANCE_MS } from './limits.ts';
import type { Span } from './spans.ts';

export interface Dating {
  instantMs: number;
  byDeviceClock: boolean;
  clockFlagged: boolean;
}

/** No report of this device can be older. */
function earliestInstantMs(device: DeviceFacts): number {
  return Math.min(device.enrolledAtMs, device.placements[0]?.fromMs ?? Infinity);
}

/** A span without the time before the device was Sublet's to watch. It is never empty. */
export function whileKnown({ fromMs, toMs }: Span, device: DeviceFacts): Span {
  return { fromMs: Math.min(Math.max(fromMs, earliestInstantMs(device)), toMs - 1), toMs };
}

/** Dates a report by the device's clock where that is believable, and otherwise at receipt. */
export function dateReport(
  timeMs: number | null | undefined,
  known: { receivedAtMs: number; previousInstantMs: number | undefined; device: DeviceFacts },
): Dating {
  const { receivedAtMs, previousInstantMs = -Infinity, device } = known;
  if (timeMs == null) return { instantMs: receivedAtMs, byDeviceClock: false, clockFlagged: false };

  const clockFlagged =
    timeMs > receivedAtMs + CLOCK_TOLERANCE_MS ||
    timeMs < previousInstantMs - CLOCK_TOLERANCE_MS ||
    timeMs < earliestInstantMs(device);
  const instantMs = clockFlagged ? receivedAtMs : Math.floor(timeMs);
  return { instantMs, byDeviceClock: !clockFlagged, clockFlagged };
}
