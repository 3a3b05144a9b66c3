import type { Report } from '@sublet/schemas/mqtt/report';
import type { Epoch } from './epoch.ts';
import { MAX_DURATION_MS } from './limits.ts';
import type { LiveState } from './live-state.ts';
import { type Link, presenceAt } from './presence.ts';

const MAX_MESSAGE_LENGTH = 500;

export interface TimelineEvent {
  atMs: number;
  kind: string;
  task?: string | undefined;
  message?: string | undefined;
  trap?: string | undefined;
  program?: string | undefined;
  /** For a device's own event, what makes it the same event when it is sent again. */
  origin?: { epoch: string; id: string };
}

/** The start of a device's text, without what PostgreSQL cannot store. */
export function storableText(text: string): string {
  return text.slice(0, MAX_MESSAGE_LENGTH).toWellFormed().replaceAll('\0', '\uFFFD');
}

export function eventsIn(report: Report, epoch: Epoch): TimelineEvent[] {
  return (report.events ?? []).map((event) => {
    const ageMs = epoch.elapsedMs - (event.elapsedMs ?? report.elapsedMs);
    return {
      atMs: epoch.instantMs - Math.min(Math.max(ageMs, 0), MAX_DURATION_MS),
      kind: event.kind ?? 'event',
      task: event.task ?? undefined,
      message: event.message == null ? undefined : storableText(event.message),
      trap: event.trap ?? undefined,
      program: event.program ?? undefined,
      origin: { epoch: report.epoch, id: String(event.id) },
    };
  });
}

/** Going to sleep and waking are routine, and leave no event. */
export function linkEvents(before: Link, after: Link, atMs: number): TimelineEvent[] {
  const was = presenceAt(before, atMs);
  const wasAway = was === 'never' || was === 'offline';
  if (wasAway && after.presence === 'online') return [{ atMs, kind: 'connected' }];
  if (!wasAway && after.presence === 'offline') return [{ atMs, kind: 'disconnected' }];
  return [];
}

function bans(state: LiveState, task: string): boolean {
  return state.banned.some((ban) => ban.task === task);
}

export function liveEvents(before: LiveState, after: LiveState, atMs: number): TimelineEvent[] {
  const events: TimelineEvent[] = [];
  if (after.clockFlagged && !before.clockFlagged) events.push({ atMs, kind: 'clock_flagged' });
  for (const { task, cause } of after.banned) {
    if (!bans(before, task)) events.push({ atMs, kind: 'task_banned', task, message: cause });
  }
  for (const { task } of before.banned) {
    if (!bans(after, task)) events.push({ atMs, kind: 'ban_ended', task });
  }
  return events;
}

export function epochEvents(id: string, before: Epoch | undefined, after: Epoch): TimelineEvent[] {
  const atMs = after.instantMs;
  const events: TimelineEvent[] = [];
  if (!before) {
    const startMs = Math.max(after.startedAtMs, atMs - MAX_DURATION_MS);
    events.push({ atMs: startMs, kind: 'epoch_started', message: id });
  }

  // A mark keeps its position in the list for ever.
  after.marks.forEach(({ task, ticks, hold }, position) => {
    const earlier = before?.marks[position]?.hold;
    if (hold && !earlier) events.push({ atMs, kind: 'usage_held', task, message: hold.cause });

    const reportedTicks = hold?.reported.ticks ?? ticks;
    if (earlier && earlier.cause !== 'counter_fell' && reportedTicks < earlier.reported.ticks) {
      const message = `The total went from ${earlier.reported.ticks} to ${reportedTicks} ticks.`;
      events.push({ atMs, kind: 'held_usage_withdrawn', task, message });
    }
  });
  return events;
}
