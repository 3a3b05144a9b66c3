import { DAY_MS, HOUR_MS, MINUTE_MS } from '@sublet/schemas/durations';
import { describe, expect, test } from 'vitest';
import { activityByHour, usageByHour } from './hourly-totals.ts';
import {
  countedTicks,
  deliver,
  factsWith,
  holdsOf,
  ledgerWith,
  LONG_AGO_MS,
  NOON_MS,
  placed,
  reportAt,
} from './ledger.fixture.ts';
import { Ledger } from './ledger.ts';
import { MAX_MARKS_PER_EPOCH, MAX_NEW_EPOCHS_PER_DAY, MAX_OPEN_HOLDS } from './limits.ts';

function ticksByHour(ledger) {
  return usageByHour(ledger.usage).map(({ hourMs, ticks }) => [
    (hourMs - NOON_MS) / HOUR_MS,
    ticks,
  ]);
}

describe('marks', () => {
  test('a repeated or older report adds nothing', () => {
    const ledger = ledgerWith(placed('air'));
    const second = reportAt(2, 120_000, { air: 900 });
    deliver(ledger, second, second, reportAt(1, 60_000, { air: 400 }), second);
    expect(countedTicks(ledger)).toBe(900);
    expect(holdsOf(ledger)).toEqual([]);
  });

  test('each tier has a mark of its own', () => {
    const ledger = ledgerWith(placed('air'));
    const tasks = [
      { task: 'air', tier: 'standard', ticks: 500 },
      { task: 'air', tier: 'priority', ticks: 70 },
    ];
    deliver(ledger, reportAt(1, 60_000, { air: 400 }), reportAt(2, 120_000, {}, { tasks }));
    expect(usageByHour(ledger.usage)).toMatchObject([
      { tier: 'standard', ticks: 500 },
      { tier: 'priority', ticks: 70 },
    ]);
  });

  test('an unchanged entry is not held, even where it is not placed', () => {
    const ledger = ledgerWith();
    deliver(ledger, reportAt(1, 60_000, { stray: 0 }));
    expect(holdsOf(ledger)).toEqual([]);
  });

  test('totals near 2^53 stay exact', () => {
    const ledger = ledgerWith(placed('air'));
    const top = Number.MAX_SAFE_INTEGER;
    deliver(ledger, reportAt(1, 60_000, { air: top - 7 }));
    expect(ledger.review(holdsOf(ledger)[0], 'discard')).toBe(top - 7);
    deliver(ledger, reportAt(2, 120_000, { air: top }));
    expect(countedTicks(ledger)).toBe(7);
  });
});

describe('dating', () => {
  const receivedAtMs = NOON_MS + 10.5 * HOUR_MS;

  test.each([
    ['a past time', NOON_MS + 30 * MINUTE_MS, 0, false],
    ['no time', undefined, 10, false],
    ['five minutes ahead', receivedAtMs + 5 * MINUTE_MS, 10, false],
    ['further ahead', receivedAtMs + 5 * MINUTE_MS + 1, 10, true],
    ['1970', 12_345, 10, true],
    ['before enrolment and placement', LONG_AGO_MS - 1, 10, true],
  ])('%s', (_name, time, hour, flagged) => {
    const ledger = ledgerWith(placed('air'));
    ledger.takeReport(reportAt(1, 60_000, { air: 100 }, { time }), receivedAtMs);
    expect(ticksByHour(ledger)).toEqual([[hour, 100]]);
    expect(ledger.state.live.clockFlagged).toBe(flagged);
  });

  test('a backdated placement admits times before enrolment', () => {
    const ledger = ledgerWith(placed('air', { fromMs: NOON_MS - 60 * DAY_MS }));
    const time = NOON_MS - 50 * DAY_MS;
    ledger.takeReport(reportAt(1, 60_000, { air: 100 }, { time }), NOON_MS);
    expect(ticksByHour(ledger)).toEqual([[-50 * 24 - 1, 100]]);
  });

  test('a clock that steps back is flagged until it is right again', () => {
    const ledger = ledgerWith(placed('air'));
    deliver(ledger, reportAt(1, HOUR_MS, {}), reportAt(2, 2 * HOUR_MS, {}, { time: NOON_MS }));
    expect(ledger.state.live.clockFlagged).toBe(true);
    deliver(ledger, reportAt(3, 3 * HOUR_MS, {}));
    expect(ledger.state.live.clockFlagged).toBe(false);
  });
});

describe('spreading', () => {
  test('splits at UTC hours, in whole ticks that sum exactly', () => {
    const ledger = ledgerWith(placed('air'));
    deliver(ledger, reportAt(1, 3 * HOUR_MS, { air: 100 }));
    expect(ticksByHour(ledger)).toEqual([
      [0, 33],
      [1, 33],
      [2, 34],
    ]);
  });

  test('uses only the placed part of the span', () => {
    const ledger = ledgerWith(placed('air', { fromMs: NOON_MS + 1.5 * HOUR_MS }));
    deliver(ledger, reportAt(1, 3 * HOUR_MS, { air: 300 }));
    expect(ticksByHour(ledger)).toEqual([
      [1, 100],
      [2, 200],
    ]);
  });

  test('one report catches up a week', () => {
    const ledger = ledgerWith(placed('air'));
    deliver(ledger, reportAt(1, 7 * DAY_MS, { air: 168_000 }, { wakeCycles: 336 }));
    expect(ticksByHour(ledger)).toEqual(Array.from({ length: 168 }, (_, hour) => [hour, 1000]));
    expect(activityByHour(ledger.activity)[0]).toMatchObject({ wakeCycles: 2 });
  });
});

describe('holds', () => {
  const lately = { fromMs: NOON_MS + 50_000 };
  const onSpot = { tasks: [{ task: 'air', tier: 'spot', ticks: 5 }] };

  test.each([
    ['exceeds_span', placed('air'), reportAt(1, 60_000, { air: 62_001 })],
    ['exceeds_placement', placed('air', lately), reportAt(1, 60_000, { air: 12_001 })],
    ['not_placed', placed('noise'), reportAt(1, 60_000, { air: 5 })],
    ['tier_not_given', placed('air'), reportAt(1, 60_000, {}, onSpot)],
  ])('%s', (cause, placement, report) => {
    const ledger = ledgerWith(placement);
    deliver(ledger, report);
    expect(holdsOf(ledger)).toMatchObject([{ cause, ticks: report.tasks[0].ticks }]);
    expect(countedTicks(ledger)).toBe(0);
  });

  test('a slice of slack is allowed', () => {
    const ledger = ledgerWith(placed('air'));
    deliver(ledger, reportAt(1, 60_000, { air: 62_000 }));
    expect(countedTicks(ledger)).toBe(62_000);
  });

  test('entries that fit alone but not together are all held', () => {
    const ledger = ledgerWith(placed('air'), placed('noise'));
    deliver(ledger, reportAt(1, 60_000, { air: 40_000, noise: 40_000 }));
    expect(holdsOf(ledger).map(({ cause }) => cause)).toEqual(['exceeds_span', 'exceeds_span']);
  });

  test('co-tenants do not wait, and their counted time is not offered to a hold', () => {
    const ledger = ledgerWith(placed('air'), placed('noise'));
    deliver(
      ledger,
      reportAt(1, 60_000, { air: 100_000, noise: 50_000 }),
      reportAt(2, 120_000, { air: 100_000, noise: 100_000 }),
      reportAt(3, 180_000, { air: 100_000, noise: 150_000 }),
    );
    expect(countedTicks(ledger, 'noise')).toBe(150_000);
    expect(holdsOf(ledger)).toMatchObject([{ task: 'air', ticks: 100_000 }]);
  });

  test('a later report replaces a hold, and clears it once the ticks fit', () => {
    const ledger = ledgerWith(placed('air'));
    deliver(ledger, reportAt(1, 60_000, { air: 150_000 }), reportAt(2, 120_000, { air: 160_000 }));
    expect(holdsOf(ledger)).toMatchObject([{ ticks: 160_000 }]);
    deliver(ledger, reportAt(3, 180_000, { air: 170_000 }));
    expect(holdsOf(ledger)).toEqual([]);
    expect(countedTicks(ledger)).toBe(170_000);
    expect(ledger.state.openHolds).toBe(0);
  });

  test('a held total that a later report takes back leaves an event', () => {
    const ledger = ledgerWith();
    deliver(ledger, reportAt(1, 60_000, { air: 900 }), reportAt(2, 120_000, { air: 0 }));
    expect(holdsOf(ledger)).toEqual([]);
    expect(ledger.events.at(-1)?.message).toBe('The total went from 900 to 0 ticks.');
  });

  test('accepting bills no time from before the device was enrolled', () => {
    const ledger = ledgerWith();
    ledger.takeReport(reportAt(1, 300 * DAY_MS, { air: 9000 }, { time: NOON_MS }), NOON_MS);
    ledger.review(holdsOf(ledger)[0], 'accept');
    expect(usageByHour(ledger.usage)[0].hourMs).toBe(LONG_AGO_MS);
  });

  test('a dismissed fall is not raised again, and leaves the mark where it was', () => {
    const ledger = ledgerWith(placed('air'));
    deliver(ledger, reportAt(1, 60_000, { air: 900 }), reportAt(2, 120_000, { air: 10 }));
    expect(ledger.review(holdsOf(ledger)[0], 'discard')).toBe(0);
    deliver(ledger, reportAt(3, 180_000, { air: 10 }));
    expect(holdsOf(ledger)).toEqual([]);
    deliver(ledger, reportAt(4, 240_000, { air: 950 }));
    expect(countedTicks(ledger)).toBe(950);
  });
});

describe('after a removal', () => {
  const removed = placed('air', { toMs: NOON_MS + 30_000, removedInVersion: 5 });
  const writtenOff = (ledger) => ledger.unbilled.reduce((sum, { ticks }) => sum + ticks, 0);

  test('ticks are written off until the device has heard, and held after that', () => {
    const ledger = ledgerWith(removed);
    deliver(
      ledger,
      reportAt(1, 60_000, { air: 1000 }, { desiredVersion: 4 }),
      reportAt(2, 120_000, { air: 2000 }, { desiredVersion: 4 }),
      reportAt(3, 180_000, { air: 2100 }, { desiredVersion: 5 }),
    );
    expect([countedTicks(ledger), writtenOff(ledger), holdsOf(ledger)]).toEqual([500, 1600, []]);

    deliver(ledger, reportAt(4, 240_000, { air: 2200 }, { desiredVersion: 5 }));
    expect(holdsOf(ledger)).toMatchObject([{ cause: 'not_placed', ticks: 100 }]);
  });

  describe('on a mismatched device', () => {
    const mismatched = { ...factsWith(removed), isMismatched: true };
    const held = { epoch: 'e1', task: 'air', tier: 'standard' };
    const reports = [1000, 2000, 2100, 2100, 2200].map((air, at) =>
      reportAt(at + 1, (at + 1) * 60_000, { air }, { desiredVersion: at < 2 ? 4 : 5 }),
    );

    test.each([1, 2, 3, 4, 5])(
      'accepting after %i reports bills as if nothing was held',
      (count) => {
        const [ledger, trusted] = [new Ledger(mismatched, null, new Map()), ledgerWith(removed)];
        for (const one of [ledger, trusted]) deliver(one, ...reports.slice(0, count));
        expect(holdsOf(ledger)).toMatchObject([{ cause: 'attestation_failed' }]);

        const heldTicks = ledger.review(held, 'accept');
        expect(countedTicks(ledger)).toBe(countedTicks(trusted));
        expect(ledger.unbilled).toEqual([
          { task: 'air', reason: 'written_off', ticks: (heldTicks ?? 0) - 500 },
        ]);
      },
    );

    test('a stored hold that names no billable part is accepted whole', () => {
      const before = new Ledger(mismatched, null, new Map());
      deliver(before, reportAt(1, 60_000, { air: 1000 }));
      const stored = structuredClone(before.changedEpochs);
      delete stored.get('e1')?.marks[0]?.hold?.billableTicks;

      const ledger = new Ledger(mismatched, before.state, stored);
      ledger.review(held, 'accept');
      expect([countedTicks(ledger), ledger.unbilled]).toEqual([1000, []]);
    });
  });

  test('a device that was away when it happened is billed for the placed share', () => {
    const ledger = ledgerWith(removed);
    deliver(ledger, reportAt(1, 300_000, { air: 20_000 }, { desiredVersion: 5 }));
    expect([countedTicks(ledger), writtenOff(ledger)]).toEqual([2000, 18_000]);
  });

  test('ticks from before it are kept when a report without a clock arrives after it', () => {
    const ledger = ledgerWith(removed);
    const noClock = { time: undefined };
    deliver(ledger, reportAt(1, 10_000, { air: 100 }, noClock));
    ledger.takeReport(reportAt(2, 20_000, { air: 700 }, noClock), NOON_MS + HOUR_MS);
    expect([countedTicks(ledger), writtenOff(ledger)]).toEqual([700, 0]);
  });
});

describe('limits', () => {
  const strays = (first, count) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`stray-${first + n}`, 1]));

  test('new epochs in a day', () => {
    const ledger = ledgerWith(placed('air'));
    const boot = (n) => reportAt(1, 1000, { air: 1 }, { epoch: `e${n}` });
    for (let n = 0; n < MAX_NEW_EPOCHS_PER_DAY; n++) deliver(ledger, boot(n));

    expect(ledger.takeReport(boot(-1), NOON_MS)?.cause).toBe('too_many_epochs');
    expect(countedTicks(ledger)).toBe(MAX_NEW_EPOCHS_PER_DAY);
    expect(ledger.takeReport(boot(-1), NOON_MS + DAY_MS)).toBeUndefined();
  });

  test('marks in an epoch', () => {
    const ledger = ledgerWith();
    deliver(ledger, reportAt(1, 1000, strays(0, MAX_MARKS_PER_EPOCH)));
    const oneMore = reportAt(2, 2000, strays(MAX_MARKS_PER_EPOCH, 1));
    expect(ledger.takeReport(oneMore, NOON_MS)?.cause).toBe('too_many_entries');
  });

  test('open holds', () => {
    const ledger = ledgerWith();
    const boot = (n) => reportAt(1, 1000, strays(0, 1), { epoch: `e${n}` });
    for (let n = 0; n < MAX_OPEN_HOLDS; n++) deliver(ledger, boot(n));

    expect(ledger.takeReport(boot(-1), NOON_MS)?.cause).toBe('too_many_holds');
    ledger.review(holdsOf(ledger)[0], 'discard');
    expect(ledger.takeReport(boot(-1), NOON_MS)).toBeUndefined();
  });
});
