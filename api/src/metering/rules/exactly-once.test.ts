import fc from 'fast-check';
import { expect, test } from 'vitest';
import { arrivals, highestTotal, TASKS } from './history.fixture.ts';
import { groupByEpoch, usageByHour } from './hourly-totals.ts';
import { countedTicks, holdsOf, ledgerWith, NOON_MS, placed } from './ledger.fixture.ts';

const RUNS = { seed: 20_270_115, numRuns: 300 };

// Placed at the very moment the device starts, which leaves no room for misdated spans.
const newLedger = () => ledgerWith(...TASKS.map((task) => placed(task, { fromMs: NOON_MS })));

const anyHistory = fc
  .record({ clock: fc.constantFrom('good', 'none', 'bad'), honest: fc.boolean() })
  .chain((traits) => arrivals({ startMs: NOON_MS, ...traits }));

function ticksOf(entries, task) {
  return entries.filter((entry) => entry.task === task).reduce((sum, { ticks }) => sum + ticks, 0);
}

test('counted plus held ticks equal the highest report of each epoch', () => {
  let runsWithHolds = 0;
  const property = fc.property(anyHistory, (arrived) => {
    const ledger = newLedger();
    for (const { report, receivedAtMs } of arrived) ledger.takeReport(report, receivedAtMs);

    for (const task of TASKS) {
      const accountedFor = countedTicks(ledger, task) + ticksOf(holdsOf(ledger), task);
      expect(accountedFor).toBe(highestTotal(arrived, task));
    }
    expect(ledger.state.openHolds).toBe(holdsOf(ledger).length);
    if (ledger.state.openHolds > 0) runsWithHolds += 1;
  });
  fc.assert(property, RUNS);
  expect(runsWithHolds).toBeGreaterThan(RUNS.numRuns / 10);
});

test.each(['good', 'none'])('an honest device never has a hold, with clock: %s', (clock) => {
  const property = fc.property(arrivals({ startMs: NOON_MS, clock, honest: true }), (arrived) => {
    const ledger = newLedger();
    for (const { report, receivedAtMs } of arrived) {
      ledger.takeReport(report, receivedAtMs);
      expect(holdsOf(ledger)).toEqual([]);
    }
    for (const task of TASKS) expect(countedTicks(ledger, task)).toBe(highestTotal(arrived, task));
  });
  fc.assert(property, RUNS);
});

test('reviews at any moment, even repeated, never bill a tick twice', () => {
  const decisions = fc.infiniteStream(fc.constantFrom('accept', 'discard', 'wait'));
  const property = fc.property(anyHistory, decisions, (arrived, decide) => {
    const ledger = newLedger();
    for (const { report, receivedAtMs } of arrived) {
      ledger.takeReport(report, receivedAtMs);
      for (const hold of holdsOf(ledger)) {
        const decision = decide.next().value;
        if (decision === 'wait') continue;
        expect(ledger.review(hold, decision)).toBe(hold.ticks);
        expect(ledger.review(hold, 'accept')).toBeUndefined();
      }
    }

    for (const task of TASKS) {
      const unbilled = ticksOf(holdsOf(ledger), task) + ticksOf(ledger.unbilled, task);
      expect(countedTicks(ledger, task) + unbilled).toBe(highestTotal(arrived, task));
    }
  });
  fc.assert(property, RUNS);
});

test("each epoch's usage is the total that the report with its seq gave", () => {
  const property = fc.property(anyHistory, fc.boolean(), (arrived, reviewsAtOnce) => {
    const ledger = newLedger();
    const acceptAll = () => holdsOf(ledger).forEach((hold) => ledger.review(hold, 'accept'));
    for (const { report, receivedAtMs } of arrived) {
      ledger.takeReport(report, receivedAtMs);
      if (reviewsAtOnce) acceptAll();
    }
    acceptAll();

    const journal = groupByEpoch(ledger.usage).flatMap(usageByHour);
    for (const task of TASKS) expect(ticksOf(journal, task)).toBe(countedTicks(ledger, task));
    for (const epoch of ledger.changedEpochs.keys()) {
      const reports = arrived.filter(({ report }) => report.epoch === epoch);
      for (const task of TASKS) {
        const rows = journal.filter((row) => row.epoch === epoch && row.task === task);
        expect(ticksOf(rows, task)).toBe(highestTotal(reports, task));

        const lastSeq = Math.max(...rows.map(({ seq }) => seq));
        const last = reports.find(({ report }) => report.seq === lastSeq);
        expect(ticksOf(last?.report.tasks ?? [], task)).toBe(ticksOf(rows, task));
      }
    }
  });
  fc.assert(property, RUNS);
});
