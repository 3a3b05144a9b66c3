import { describe, expect, test } from 'vitest';
import { countedTicks, deliver, ledgerWith, NOON_MS, placed, reportAt } from './ledger.fixture.ts';
import { presenceAt } from './presence.ts';

const birth = (connection) => ({ state: 'online', connection });
const will = (connection) => ({ state: 'offline', connection });
const presence = (ledger, afterMs) => presenceAt(ledger.state.live.link, NOON_MS + afterMs);

describe('presence', () => {
  test("only the newest connection's will counts", () => {
    const ledger = ledgerWith();
    expect(presence(ledger, 0)).toBe('never');
    for (const status of [birth('a'), birth('b'), will('a')]) ledger.takeStatus(status, NOON_MS);
    expect(presence(ledger, 0)).toBe('online');
    ledger.takeStatus(will('b'), NOON_MS);
    expect(presence(ledger, 0)).toBe('offline');
  });

  test('a sleeper whose will fires each time is never offline, until it oversleeps', () => {
    const ledger = ledgerWith();
    for (let wake = 0; wake < 5; wake++) {
      const atMs = wake * 61_000;
      ledger.takeStatus(birth(`c${wake}`), NOON_MS + atMs);
      deliver(ledger, reportAt(wake, atMs, {}, { sleeping: true, nextReportMs: 60_000 }));
      ledger.takeStatus(will(`c${wake}`), NOON_MS + atMs + 20_000);
      expect(presence(ledger, atMs + 61_000)).toBe('sleeping');
    }
    expect(ledger.events.map(({ kind }) => kind)).toEqual(['connected', 'epoch_started']);
    expect(presence(ledger, 244_000 + 90_001)).toBe('offline');
  });

  test('a sleeper stays asleep when two of its wakes are delivered again', () => {
    const ledger = ledgerWith();
    for (const wake of [1, 2, 1, 2]) {
      ledger.takeStatus(birth(`c${wake}`), NOON_MS);
      ledger.takeReport(
        reportAt(wake, wake, {}, { sleeping: true, nextReportMs: 60_000 }),
        NOON_MS,
      );
      ledger.takeStatus(will(`c${wake}`), NOON_MS);
    }
    expect(presence(ledger, 1000)).toBe('sleeping');
  });

  test('a stale clock just after a reboot does not hide the reports that follow', () => {
    const ledger = ledgerWith();
    const rebooted = { epoch: 'e2', nextReportMs: 60_000 };
    deliver(
      ledger,
      reportAt(1, 0, {}, { nextReportMs: 60_000 }),
      reportAt(1, 60_000, {}, { ...rebooted, time: NOON_MS - 86_400_000 }),
      reportAt(2, 120_000, {}, rebooted),
    );
    expect(presence(ledger, 150_000)).toBe('online');
  });

  test('silence past the announced time is offline, with no will', () => {
    const ledger = ledgerWith();
    deliver(ledger, reportAt(1, 0, {}, { nextReportMs: 60_000 }));
    expect([presence(ledger, 90_000), presence(ledger, 90_001)]).toEqual(['online', 'offline']);
  });
});

describe('live state', () => {
  const banned = [{ task: 'air', cause: 'crash', remainingMs: 1000 }];

  test('a final report adds usage and alters nothing else', () => {
    const ledger = ledgerWith(placed('air'));
    deliver(ledger, reportAt(1, 60_000, { air: 100 }, { final: true, banned, sleeping: true }));
    expect(countedTicks(ledger)).toBe(100);
    expect(ledger.state.live).toMatchObject({ latest: null, banned: [] });
    expect(presence(ledger, 60_000)).toBe('never');
  });

  test.each([
    ['with a clock', (timeMs) => timeMs],
    ['without one', () => undefined],
  ])('a straggler from before a reboot does not displace the new epoch, %s', (_name, clock) => {
    const ledger = ledgerWith(placed('air'));
    const send = (epoch, seq, elapsedMs, sentMs, receivedMs, change = {}) => {
      const time = clock(NOON_MS + sentMs);
      const report = reportAt(seq, elapsedMs, {}, { epoch, time, ...change });
      ledger.takeReport(report, NOON_MS + receivedMs);
    };
    send('old', 1, 60_000, 60_000, 60_000);
    send('new', 1, 10_000, 140_000, 140_000);
    send('old', 2, 120_000, 120_000, 150_000, { banned });
    expect(ledger.state.live).toMatchObject({ latest: { epoch: 'new' }, banned: [] });
  });
});
