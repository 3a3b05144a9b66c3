import { MINUTE_MS } from '@sublet/schemas/durations';
import type { AlertRow, Finding } from '../tables.ts';
import { temperaments } from './kinds.ts';

const WORSE_FACTOR = 2;
const WORSE_BY_AT_LEAST = 5;
const MIN_NOTICE_GAP_MS = 15 * MINUTE_MS;

export type Spell = Omit<AlertRow, 'id' | 'position'>;
export type Notice = 'opened' | 'worsened' | 'resolved';

export interface Step {
  /** Null if it passed before it opened, and is to be forgotten. */
  next: Spell | null;
  notice?: Notice;
}

function hasLasted(since: Date, durationMs: number, now: Date): boolean {
  return now.getTime() - since.getTime() >= durationMs;
}

export function isSilenced({ silenced_until }: Spell, now: Date): boolean {
  return silenced_until !== null && silenced_until > now;
}

/** A silence outlives its alert, so that a condition which comes and goes stays quiet. */
export function firstSeen(finding: Finding, silencedUntil: Date | null, now: Date): Spell {
  return {
    ...finding,
    first_seen_at: now,
    opened_at: null,
    clear_since: null,
    resolved_at: null,
    notified_at: null,
    baseline_count: finding.count,
    peak_count: finding.count,
    peak_title: finding.title,
    acknowledged_at: null,
    acknowledged_by: null,
    silenced_until: silencedUntil,
  };
}

function noticeDue(spell: Spell, now: Date): Notice | undefined {
  const { count, baseline_count, notified_at } = spell;
  if (spell.opened_at === null || isSilenced(spell, now)) return undefined;
  if (notified_at === null) return 'opened';

  const muchWorse = Math.max(baseline_count * WORSE_FACTOR, baseline_count + WORSE_BY_AT_LEAST);
  return count >= muchWorse && hasLasted(notified_at, MIN_NOTICE_GAP_MS, now)
    ? 'worsened'
    : undefined;
}

function whileHolding(spell: Spell, finding: Finding, now: Date): Step {
  const { count, title } = finding;
  const isRipe = hasLasted(spell.first_seen_at, temperaments[spell.kind].opensAfterMs, now);
  const next: Spell = {
    ...spell,
    ...finding,
    ...(count >= spell.peak_count && { peak_count: count, peak_title: title }),
    opened_at: spell.opened_at ?? (isRipe ? now : null),
    clear_since: null,
    baseline_count: Math.min(spell.baseline_count, count),
  };

  const notice = noticeDue(next, now);
  if (!notice) return { next };
  // What was acknowledged was a smaller problem.
  const unacknowledged = notice === 'worsened' && { acknowledged_at: null, acknowledged_by: null };
  return { next: { ...next, ...unacknowledged, notified_at: now, baseline_count: count }, notice };
}

function whileClear(spell: Spell, now: Date): Step {
  if (spell.opened_at === null) return { next: null };
  const clearSince = spell.clear_since ?? now;
  const next = { ...spell, clear_since: clearSince };
  if (!hasLasted(clearSince, temperaments[spell.kind].resolvesAfterMs, now)) return { next };

  const resolved = { ...next, resolved_at: now, title: spell.peak_title, count: spell.peak_count };
  return spell.notified_at === null ? { next: resolved } : { next: resolved, notice: 'resolved' };
}

/** What becomes of an unresolved alert, given what is found of its condition now. */
export function advance(spell: Spell, finding: Finding | undefined, now: Date): Step {
  return finding ? whileHolding(spell, finding, now) : whileClear(spell, now);
}
