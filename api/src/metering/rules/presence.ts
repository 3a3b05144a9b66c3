import { HOUR_MS, MINUTE_MS } from '@sublet/schemas/durations';
import type { Presence } from '@sublet/schemas/http/device-state';
import type { Report } from '@sublet/schemas/mqtt/report';
import type { Status } from '@sublet/schemas/mqtt/status';
import { MAX_DURATION_MS } from './limits.ts';

const UNANNOUNCED_INTERVAL_MS = HOUR_MS;
const MIN_GRACE_MS = 10_000;
const MAX_GRACE_MS = 15 * MINUTE_MS;

/** What was last heard of a device's link. */
export interface Link {
  presence: Presence;
  /** After this, silence means offline. */
  overdueAtMs: number | null;
  lastSeenAtMs: number | null;
  connection: string | null;
  nextReportMs: number | null;
}

export const NEVER_HEARD: Link = {
  presence: 'never',
  overdueAtMs: null,
  lastSeenAtMs: null,
  connection: null,
  nextReportMs: null,
};

/** The `device_presence` view applies the same rule in SQL. */
export function presenceAt(link: Link, nowMs: number): Presence {
  return link.overdueAtMs !== null && link.overdueAtMs < nowMs ? 'offline' : link.presence;
}

function overdueAfter(nextReportMs: number | null, nowMs: number): number {
  const intervalMs = Math.min(nextReportMs ?? UNANNOUNCED_INTERVAL_MS, MAX_DURATION_MS);
  const graceMs = Math.min(Math.max(Math.ceil(intervalMs / 2), MIN_GRACE_MS), MAX_GRACE_MS);
  return nowMs + intervalMs + graceMs;
}

export function afterReport(link: Link, report: Report, nowMs: number): Link {
  const nextReportMs = report.nextReportMs ?? null;
  return {
    presence: report.sleeping ? 'sleeping' : 'online',
    overdueAtMs: overdueAfter(nextReportMs, nowMs),
    lastSeenAtMs: nowMs,
    connection: link.connection,
    nextReportMs,
  };
}

/** Unless `isOrdered`, the device's later reports may have been taken already. */
export function afterStatus(
  link: Link,
  { state, connection }: Status,
  nowMs: number,
  isOrdered = true,
): Link {
  const isAsleep = presenceAt(link, nowMs) === 'sleeping';

  if (state === 'online') {
    const isRepeatedBirth = isAsleep && connection === link.connection;
    if (isRepeatedBirth) return link;
    // It may be the birth before the report that said so. If not, the next report wakes the device.
    if (isAsleep && !isOrdered) return { ...link, connection };
    const overdueAtMs = overdueAfter(link.nextReportMs, nowMs);
    return { ...link, presence: 'online', overdueAtMs, lastSeenAtMs: nowMs, connection };
  }

  const isOlderConnection = link.connection !== null && connection !== link.connection;
  if (isAsleep || isOlderConnection) return link;
  return { ...link, presence: 'offline', overdueAtMs: null };
}
