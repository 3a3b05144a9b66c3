import type { Health } from '@sublet/schemas/mqtt/diagnosis';
import type { Report } from '@sublet/schemas/mqtt/report';
import type { Count } from './counting.ts';
import { type Epoch, sentAtMs } from './epoch.ts';
import { MAX_DURATION_MS } from './limits.ts';
import { afterReport, type Link, NEVER_HEARD, presenceAt } from './presence.ts';

// These shapes are stored as JSON in `device_states.state`: a change to them needs a migration.

export interface ReportedBan {
  task: string;
  cause: string;
  untilMs: number | null;
}

interface LatestReport {
  epoch: string;
  seq: number;
  /** Its instant, or its receipt if that is earlier. */
  sentAtMs: number;
  receivedAtMs: number;
  elapsedMs: number;
  wakeCycles: number | null;
  sleepMs: number | null;
  desiredVersion: number | null;
}

/** How a device is now. */
export interface LiveState {
  link: Link;
  latest: LatestReport | null;
  clockFlagged: boolean;
  banned: ReportedBan[];
  /** From the latest report that had it. */
  health?: (Health & { receivedAtMs: number }) | undefined;
}

export const NO_LIVE_STATE: LiveState = {
  link: NEVER_HEARD,
  latest: null,
  clockFlagged: false,
  banned: [],
};

/** False for a snapshot from flash, and for a straggler from an epoch that has since ended. */
export function describesNow(report: Report, epoch: Epoch, { latest }: LiveState): boolean {
  if (report.final) return false;
  if (latest === null || latest.epoch === report.epoch) return true;
  return sentAtMs(epoch) >= latest.sentAtMs;
}

/**
 * After a crash the broker delivers a batch again. Its births and wills apply again, so the report
 * that put the device to sleep between them has to as well, with its first deadline.
 */
export function liveStateAfterRepeat(live: LiveState, report: Report, nowMs: number): LiveState {
  const { latest } = live;
  if (report.final || latest?.epoch !== report.epoch || latest.seq !== report.seq) return live;
  const link = afterReport(live.link, report, latest.receivedAtMs);
  return presenceAt(link, nowMs) === 'sleeping' ? { ...live, link } : live;
}

function bansIn(report: Report, instantMs: number): ReportedBan[] {
  return (report.banned ?? []).map(({ task, cause, remainingMs }) => ({
    task,
    cause: cause ?? 'unknown',
    untilMs: remainingMs == null ? null : instantMs + Math.min(remainingMs, MAX_DURATION_MS),
  }));
}

export function liveStateAfter(
  live: LiveState,
  report: Report,
  { epoch, clockFlagged }: Count,
  receivedAtMs: number,
): LiveState {
  return {
    link: afterReport(live.link, report, receivedAtMs),
    latest: {
      epoch: report.epoch,
      seq: report.seq,
      sentAtMs: Math.min(epoch.instantMs, receivedAtMs),
      receivedAtMs,
      elapsedMs: report.elapsedMs,
      wakeCycles: report.wakeCycles ?? null,
      sleepMs: report.sleepMs ?? null,
      desiredVersion: report.desiredVersion ?? null,
    },
    clockFlagged,
    banned: bansIn(report, epoch.instantMs),
    health: report.health ? { ...report.health, receivedAtMs } : live.health,
  };
}
