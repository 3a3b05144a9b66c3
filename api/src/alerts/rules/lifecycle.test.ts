import { expect, test } from 'vitest';
import { findStall, needsProbe } from './ingest.ts';
import { advance, firstSeen } from './lifecycle.ts';

const at = (minute) => new Date(minute * 60_000);

/** Plays counts of overdue devices by minute, and gives the notices and the last state. */
function play(countsByMinute, { silencedUntil = null, acknowledged = false } = {}) {
  const notices = [];
  let spell = null;
  for (const [minute, count] of Object.entries(countsByMinute)) {
    const now = at(Number(minute));
    const finding = { kind: 'device_overdue', subject: '', title: `${count} overdue`, count };
    spell ??= firstSeen(finding, silencedUntil, now);
    const { next, notice } = advance(spell, count > 0 ? finding : undefined, now);
    spell = notice === 'opened' && acknowledged ? { ...next, acknowledged_at: now } : next;
    if (notice) notices.push(`${notice} at ${minute}`);
  }
  return { notices, spell };
}

test('a condition that passes at once is forgotten', () => {
  expect(play({ 0: 3, 1: 0 })).toEqual({ notices: [], spell: null });
});

test('one that comes and goes is one alert, remembered at its worst', () => {
  const { notices, spell } = play({ 0: 1, 1: 4, 2: 0, 6: 0, 7: 1, 8: 0, 12: 0, 13: 0 });
  expect(notices).toEqual(['opened at 1', 'resolved at 13']);
  expect(spell).toMatchObject({ title: '4 overdue', count: 4, resolved_at: at(13) });
});

test('only much worse is told again, and not at once', () => {
  expect(play({ 0: 1, 1: 1, 30: 5 }).notices).toEqual(['opened at 1']);
  expect(play({ 0: 100, 1: 100, 30: 199 }).notices).toEqual(['opened at 1']);
  expect(play({ 0: 9, 1: 9, 2: 1000, 15: 1000, 16: 1000, 40: 1000 }).notices).toEqual([
    'opened at 1',
    'worsened at 16',
  ]);
});

test('a relapse after a near recovery is told, and drops the acknowledgement', () => {
  const { notices, spell } = play({ 0: 1000, 1: 1000, 30: 2, 60: 900 }, { acknowledged: true });
  expect(notices).toEqual(['opened at 1', 'worsened at 60']);
  expect(spell.acknowledged_at).toBeNull();
});

test('a silence puts a notice off, and what ends within it is never told', () => {
  const silence = { silencedUntil: at(20) };
  expect(play({ 0: 1, 1: 50, 19: 50, 20: 50 }, silence).notices).toEqual(['opened at 20']);
  expect(play({ 0: 1, 1: 50, 2: 0, 7: 0 }, silence).notices).toEqual([]);
});

test('ingest is stalled by unanswered probes or by drops, but not by time unwatched', () => {
  const signs = {
    committedAt: at(0),
    watchedSince: at(0),
    droppedAt: null,
    isBrokerConnected: true,
  };
  const causeAt = (minute, change) => findStall({ ...signs, ...change }, at(minute))[0]?.detail;

  expect([0.2, 0.5].map((minute) => needsProbe(signs, at(minute)))).toEqual([false, true]);
  expect(causeAt(0.9, {})).toBeUndefined();
  expect(causeAt(1, {})).toContain('Nothing is being committed');
  expect(causeAt(1, { isBrokerConnected: false })).toContain('cannot be reached');
  expect(causeAt(60, { watchedSince: at(60) })).toBeUndefined();
  expect(causeAt(0.5, { droppedAt: at(0) })).toContain('dropping');
});
