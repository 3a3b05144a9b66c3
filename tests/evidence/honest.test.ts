import { storeCertificates } from '@sublet/api/fleet/certificates/certificates';
import { loadAuthority } from '@sublet/api/pki/authority';
import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { untilChecked } from '../support/receipts.ts';
import { addTenancy, download, honestTicks, perThousand, verdictOn } from './fixture.ts';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const ticksOf = (...invoices) => honestTicks(app, ...invoices);
const lineIds = async (invoice) => (await download(app, invoice)).invoice.lines.map(({ id }) => id);

describe.concurrent('an honest bill passes', () => {
  test('across reboots, with what is unproven told by reason, device and amount', async () => {
    const { meters, invoice } = await addTenancy(app, 'boots', { devices: 2 });
    const [first, second] = meters;
    await first.sign('01-05', 5000);
    first.reboot('01-05');
    await first.sign('01-10', 3000);
    await first.report('01-12', 700);
    first.reboot('01-12');
    await first.report('01-20', 100);
    await second.report('01-20', 200);

    expect(await verdictOn(app, await invoice('2025-01'))).toMatchObject({
      failureCount: 0,
      ticks: { billed: '9000', proven: '8000', unproven: '1000' },
      provenPercent: '88.88',
      unproven: [
        {
          reason: 'no_receipt',
          ticks: '300',
          devices: [
            { device: 'boots-1', ticks: '200' },
            { device: 'boots-0', ticks: '100' },
          ],
        },
        { reason: 'after_last_receipt', ticks: '700', deviceCount: 1 },
      ],
      amounts: { proven: '8.00', unproven: '1.00', other: '200.00', subtotal: '209.00' },
      checked: { devices: 2, usageRows: 4, receipts: 2 },
    });
  });

  test('and one unproven tick keeps it under 100%, until a later receipt comes', async () => {
    const { meters, invoice } = await addTenancy(app, 'nearly');
    await meters[0].sign('01-20', 900_000_000);
    await meters[0].report('01-21', 1);
    const january = await invoice('2025-01');
    expect((await verdictOn(app, january)).provenPercent).toBe('99.99');
    await meters[0].sign('01-22', 0);
    expect((await verdictOn(app, january)).provenPercent).toBe('100.00');
  });

  test('after power loss, when the final snapshot is older than the last live report', async () => {
    const { meters, invoice } = await addTenancy(app, 'cut');
    const [meter] = meters;
    const saved = meter.count('01-05', 4000);
    await meter.report('01-06', 500);
    meter.reboot('01-07');
    await meter.sendFinal(saved);
    await meter.sign('01-09', 1000);
    expect(await ticksOf(await invoice('2025-01'))).toEqual([
      { proven: 5000, after_last_receipt: 500 },
    ]);
  });

  test('across tier changes, also to a tier that the last receipt lacks', async () => {
    const { meters, invoice, moveTo } = await addTenancy(app, 'tiers');
    await meters[0].sign('01-05', 1000);
    await moveTo('priority');
    await meters[0].sign('01-10', 2000, { tier: 'priority' });
    await moveTo('spot');
    await meters[0].report('01-15', 4000, { tier: 'spot' });
    const january = await invoice('2025-01');
    expect(await ticksOf(january)).toEqual([{ proven: 3000, after_last_receipt: 4000 }]);
    expect((await verdictOn(app, january)).amounts).toMatchObject({
      proven: '5.00',
      unproven: '2.00',
    });
  });

  test('across the rotation, renewal and revocation of certificates', async () => {
    const { meters, invoice } = await addTenancy(app, 'keys');
    const [meter] = meters;
    await meter.sign('01-05', 1000);
    await untilChecked(app.db);

    meter.reboot('01-05');
    const rotated = await app.api.post('/devices/keys-0/certificates');
    await meter.useCredentials(rotated.credentials);
    await meter.sign('01-10', 2000);
    await untilChecked(app.db);

    meter.reboot('01-10');
    const authority = await loadAuthority(app.config.pkiDir);
    const renewal = { deviceId: meter.id, now: new Date(), renewsPem: rotated.credentials.cert };
    const renewed = await authority.issueDeviceCertificate(renewal);
    await storeCertificates(app.db, [{ ...renewed, deviceId: meter.id }], renewal.now);
    await meter.useCredentials({ ...rotated.credentials, cert: renewed.certPem });
    await meter.sign('01-15', 4000);
    await untilChecked(app.db);
    await sql`UPDATE device_certificates SET revoked_at = now(), enforced_at = now()
      WHERE device_id = ${meter.id}`.execute(app.db);

    const january = await invoice('2025-01');
    expect(await ticksOf(january)).toEqual([{ proven: 7000 }]);
    expect((await download(app, january)).certificates).toHaveLength(3);
  });

  test('when a device is offline over the turn of the month, and its usage comes late', async () => {
    const { meters, invoice } = await addTenancy(app, 'away');
    await meters[0].sign('01-22', 1000);
    const january = await invoice('2025-01');
    // Ten days in each month.
    await meters[0].sign('02-11', 6000);
    const february = await invoice('2025-02');

    expect(await lineIds(february)).toContain('late:2025-01:ticks:standard');
    expect(await ticksOf(january, february)).toEqual([{ proven: 1000 }, { proven: 6000 }]);
    expect((await download(app, february)).usage).toMatchObject([
      {
        billedBefore: '1000',
        ticks: { 'ticks:standard': '3000', 'late:2025-01:ticks:standard': '3000' },
      },
    ]);
  });

  test('with holds that were accepted or discarded', async () => {
    const { meters, invoice } = await addTenancy(app, 'holds', { devices: 2 });
    for (const [n, decision] of ['accept', 'discard'].entries()) {
      await meters[n].sign('01-02', 100_000_000);
      const review = { decision, cause: 'exceeds_span', device: meters[n].id };
      expect(await app.api.post('/holds/review', review)).toMatchObject({ reviewed: 1 });
      await meters[n].sign('01-05', 70);
    }
    expect(await ticksOf(await invoice('2025-01'))).toEqual([{ proven: 100_000_140 }]);
  });

  test('with ticks that were written off after a removal', async () => {
    const { meters, invoice, task } = await addTenancy(app, 'gone');
    await app.api.post('/placements/bulk', {
      action: 'remove',
      task,
      devices: { ids: ['gone-0'] },
    });
    await sql`UPDATE placements SET until = '2025-01-06Z' WHERE task_id = ${task}`.execute(app.db);
    await meters[0].sign('01-21', 8000);
    expect(await ticksOf(await invoice('2025-01'))).toEqual([{ proven: 2000 }]);
  });

  test('when it is void, and when its month is invoiced again', async () => {
    const { meters, invoice, cancel } = await addTenancy(app, 'again');
    await meters[0].sign('01-10', 1000);
    const voided = await invoice('2025-01');
    await meters[0].sign('01-20', 200);
    const february = await invoice('2025-02');
    await cancel(voided);
    await meters[0].report('01-25', 30);
    const reissued = await invoice('2025-01');

    expect(await lineIds(reissued)).toContain('already_billed:2025-01:ticks:standard');
    expect(await ticksOf(voided, february, reissued)).toEqual([
      { proven: 1000 },
      { proven: 200 },
      { proven: 1000, after_last_receipt: 30 },
    ]);
    expect((await verdictOn(app, voided)).isVoid).toBe(true);
  });

  test('when months are invoiced out of order', async () => {
    const { meters, invoice } = await addTenancy(app, 'order');
    await meters[0].sign('02-01', 1000);
    await meters[0].sign('03-01', 2000);
    await meters[0].report('03-09', 400);
    const invoices = [await invoice('2025-02'), await invoice('2025-03'), await invoice('2025-01')];
    // Which of an epoch's ticks are the unsigned ones is not known, only how many.
    expect(await ticksOf(...invoices)).toEqual([
      { proven: 2000 },
      { proven: 400 },
      { proven: 600, after_last_receipt: 400 },
    ]);
  });

  test('under graduated prices with fees, a minimum and tax', async () => {
    const bands = [
      { upTo: '1000', unitPrice: '3', flatFee: '2' },
      { upTo: null, unitPrice: '1' },
    ];
    const standard = { model: 'graduated', bands, per: '1000', freeUnits: '500' };
    const terms = { ticks: { standard }, minimum: '110' };
    const { meters, invoice } = await addTenancy(app, 'bands', { terms, taxPercent: '21' });
    await meters[0].sign('01-10', 2500);
    const january = await invoice('2025-01');
    await meters[0].sign('01-20', 9000);
    const february = await invoice('2025-02');

    expect(january.total).toBe('133.10');
    expect(await lineIds(february)).toContain('late:2025-01:minimum');
    expect(await ticksOf(january, february)).toEqual([{ proven: 2500 }, { proven: 9000 }]);
    expect((await verdictOn(app, january)).amounts).toEqual({
      proven: '4.00',
      unproven: '0.00',
      other: '106.00',
      subtotal: '110.00',
    });
  });

  test('under volume prices, as a credit note, and when corrections cancel out', async () => {
    const bands = [
      { upTo: '2000', unitPrice: '4' },
      { upTo: null, unitPrice: '1' },
    ];
    const standard = { model: 'volume', bands, per: '1000' };
    const terms = { ticks: { standard }, placement: perThousand('0') };
    const { meters, invoice, cancel } = await addTenancy(app, 'volume', { terms });
    await meters[0].sign('01-05', 1000);
    const january = await invoice('2025-01');
    await meters[0].sign('01-10', 1000);
    const february = await invoice('2025-02');
    await meters[0].sign('01-15', 2000);
    const march = await invoice('2025-03');
    await cancel(january);
    const reissued = await invoice('2025-01');

    expect([february.total, march.total, march.kind]).toEqual(['4.00', '-4.00', 'credit_note']);
    expect(await ticksOf(february, march, reissued)).toEqual([
      { proven: 1000 },
      { proven: 2000 },
      { proven: 1000 },
    ]);
  });

  test('when late usage ran in a tier whose price is borrowed from a later month', async () => {
    const terms = { ticks: { standard: perThousand('1') } };
    const { meters, invoice, moveTo } = await addTenancy(app, 'borrows', { terms });
    const january = await invoice('2025-01');
    const [{ terms: first }] = (await app.api.get('/plans/borrows-plan')).versions;
    const ticks = { ...first.ticks, priority: perThousand('7') };
    await app.api.put('/plans/borrows-plan/versions/2025-03', { terms: { ...first, ticks } });
    await moveTo('priority');
    await meters[0].sign('01-10', 1000, { tier: 'priority' });
    const february = await invoice('2025-02');

    expect(february.total).toBe('107.00');
    expect(await ticksOf(january, february)).toEqual([{ proven: 0 }, { proven: 1000 }]);
    expect((await verdictOn(app, january)).provenPercent).toBeNull();
  });
});
