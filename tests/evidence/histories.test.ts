import { foldJournals } from '@sublet/api/metering/store/rollups';
import { applyRetention } from '@sublet/api/operations/retention/job';
import { DAY_MS } from '@sublet/schemas/durations';
import fc from 'fast-check';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenancy, download, honestTicks, perThousand } from './fixture.ts';
import { START } from './meter.ts';

const SEED = 9;
const HISTORIES = 4;
const STEPS = 24;
const MONTHS = ['2025-01', '2025-02', '2025-03', '2025-04'];

const bands = [
  { upTo: '3000', unitPrice: '4', flatFee: '1' },
  { upTo: null, unitPrice: '1' },
];
const TERMS = [
  {},
  { minimum: '210', maximum: '220' },
  { ticks: { standard: { model: 'volume', bands, per: '1000' }, priority: perThousand('0.01') } },
];

const running = {
  device: fc.nat(1),
  days: fc.integer({ min: 1, max: 4 }),
  ticks: fc.integer({ min: 1, max: 5000 }),
  tier: fc.constantFrom('standard', 'priority'),
};
const step = fc.oneof(
  fc.record({ does: fc.constantFrom('report', 'sign'), ...running }),
  fc.record({ does: fc.constantFrom('report', 'sign', 'lose power', 'reboot'), ...running }),
  fc.record({ does: fc.constantFrom('invoice', 'invoice', 'void', 'fold'), month: fc.nat(1) }),
);
const histories = fc.sample(fc.array(step, { minLength: STEPS, maxLength: STEPS }), {
  seed: SEED,
  numRuns: HISTORIES,
  unbiased: true,
});
/** Every month is invoiced in the end, and then the first once more. */
const CLOSING = [
  ...MONTHS.map((_, month) => ({ does: 'invoice', month })),
  { does: 'void', month: 0 },
  { does: 'invoice', month: 0 },
];

let app;
let played;
beforeAll(async () => {
  app = await startApp();
  played = await Promise.all(histories.map(play));
});
afterAll(() => app.stop());

/** Gives every invoice that was issued, and how many ticks the devices really ran. */
async function play(steps, n) {
  const tenancy = { devices: 2, terms: TERMS[n % TERMS.length], taxPercent: '19' };
  const { meters, invoice, cancel, moveTo } = await addTenancy(app, `history-${n}`, tenancy);
  await moveTo('priority');
  const standing = new Map();
  const voided = [];
  let timeMs = Date.parse(START);
  let ranTicks = 0;

  async function run({ does, device, days, ticks, tier }) {
    const meter = meters[device];
    timeMs += days * DAY_MS;
    ranTicks += ticks;
    if (does === 'report' || does === 'sign') return meter[does](timeMs, ticks, { tier });

    const snapshot = meter.count(timeMs, ticks, { tier });
    if (does === 'lose power') {
      timeMs += DAY_MS;
      ranTicks += ticks;
      await meter.report(timeMs, ticks, { tier });
    }
    meter.reboot(timeMs);
    return meter.sendFinal(snapshot);
  }

  for (const next of [...steps, ...CLOSING]) {
    const month = MONTHS[next.month];
    if (next.does === 'invoice') {
      standing.set(month, await invoice(month));
    } else if (next.does === 'fold') {
      await foldJournals(app.db);
    } else if (next.does !== 'void') {
      await run(next);
    } else if (standing.has(month)) {
      await cancel(standing.get(month));
      voided.push(standing.get(month));
      standing.delete(month);
    }
  }
  return { standing: [...standing.values()], voided, ranTicks };
}

const ticksOfAll = () =>
  Promise.all(played.map(({ standing, voided }) => honestTicks(app, ...standing, ...voided)));

test('honest histories never fail, and read the same after retention', async () => {
  const outcomes = await ticksOfAll();
  for (const [n, { standing, ranTicks }] of played.entries()) {
    const parts = outcomes[n].slice(0, standing.length);
    const billed = parts.flatMap(Object.values).reduce((sum, ticks) => sum + ticks, 0);
    expect(billed).toBeLessThanOrEqual(ranTicks);
    expect(parts.some(({ proven }) => proven > 0)).toBe(true);
  }

  await foldJournals(app.db);
  const { settings } = await app.api.get('/retention');
  await app.api.put('/retention', { ...settings, deviceUsageDays: 62 });
  await applyRetention(app.db, new Date());
  expect((await sql`SELECT FROM usage_by_device`.execute(app.db)).rows).toEqual([]);
  expect(await ticksOfAll()).toEqual(outcomes);
});

test('the histories reach each kind of correction', async () => {
  const invoices = played.flatMap(({ standing }) => standing);
  const files = await Promise.all(invoices.map((invoice) => download(app, invoice)));
  const kinds = files.flatMap(({ invoice }) => invoice.lines.map((line) => line.correction));
  expect(new Set(kinds)).toEqual(new Set([null, 'late', 'already_billed']));
});

test('the last invoice proves the same when it is issued again after that retention', async () => {
  let proven = 0;
  for (const { standing } of played) {
    const last = standing.at(-1);
    const [before] = await honestTicks(app, last);
    const { tenant, month } = await app.api.get(`/invoices/${last.id}`);
    await app.api.post(`/invoices/${last.id}/void`, { reason: 'Wrong' });
    const reissued = await app.api.post('/invoices', { tenant, month });
    expect(await honestTicks(app, reissued)).toEqual([before]);
    proven += before.proven;
  }
  expect(proven).toBeGreaterThan(0);
});
