import { evaluateAlerts } from '@sublet/api/alerts/evaluate';
import { MINUTE_MS } from '@sublet/schemas/durations';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startReceiver } from '../alerts/receiver.ts';
import { countedTicks } from '../metering/fixture.ts';
import { newKey } from '../releases/fixture.ts';
import { startSmtp } from '../support/smtp.ts';
import { altered, sha256Of } from './attester.ts';
import { addAttester, factory, startAttestedFleet, timing } from './fixture.ts';

let app, smtp, receiver;

beforeAll(async () => {
  [smtp, receiver] = await Promise.all([startSmtp(), startReceiver()]);
  app = await startAttestedFleet({ ...smtp.settings, SUBLET_WEBHOOKS_ALLOW_PRIVATE: 'true' });
});
afterAll(async () => {
  await app.stop();
  await Promise.all([smtp.stop(), receiver.stop()]);
});

async function alertsAfter(...minutes) {
  for (const { now } of minutes.map((minute) => timing(minute * MINUTE_MS))) {
    await evaluateAlerts(app, { committedAt: now, watchedSince: now, droppedAt: null }, now);
  }
  return (await app.api.get('/alerts?state=open&kind=attestation_failed')).items;
}

// First, since an alert that is already open tells nobody of one more device.
test('the first mismatch is mailed and posted at once', async () => {
  await app.api.put('/alert-settings', { recipients: ['ops@example.test'] });
  await app.api.post('/webhooks', { url: receiver.url, events: ['alert.opened'] });
  const device = await addAttester(app, 'first-caught');
  await device.answer({ image: altered(factory) });
  await alertsAfter(0);

  await expect
    .poll(() => smtp.received)
    .toMatchObject([{ subject: 'Alert: 1 device failed attestation' }]);
  expect(smtp.received[0].text).toMatch(/first-caught[^]*\/devices\?attestation=mismatched/);
  await expect
    .poll(receiver.events)
    .toMatchObject([{ data: { kind: 'attestation_failed', severity: 'critical' } }]);
});

test('an altered image holds usage until it is reviewed, even past a good answer', async () => {
  const device = await addAttester(app, 'tampered', { tasks: ['meter'] });
  const holds = async () => (await app.api.get('/holds?device=tampered')).items;
  await device.send({}, { meter: 100 });
  expect(await device.answer({ image: altered(factory) })).toMatchObject({
    state: 'mismatched',
    cause: 'image_altered',
    measurement: {
      expectedSha256: sha256Of(factory.bytes),
      measuredSha256: sha256Of(altered(factory).bytes),
    },
  });
  expect(await device.events()).toEqual(['attestation_mismatched']);

  await device.send({}, { meter: 300 });
  expect(await holds()).toMatchObject([{ cause: 'attestation_failed', heldTicks: '200' }]);
  await device.send({}, { meter: 9_000_000 });
  expect(await holds()).toMatchObject([{ cause: 'exceeds_span' }]);

  await device.check();
  expect(await device.answer()).toMatchObject({ state: 'verified' });
  await device.send({}, { meter: 400 });
  expect(await holds()).toMatchObject([{ cause: 'attestation_failed', heldTicks: '300' }]);
  expect(await countedTicks(app, 'device=tampered')).toBe(100);

  const review = { decision: 'accept', cause: 'attestation_failed', device: 'tampered' };
  await app.api.post('/holds/review', review);
  await device.send({}, { meter: 450 });
  expect(await holds()).toEqual([]);
  expect(await countedTicks(app, 'device=tampered')).toBe(450);
});

test('a mismatch alerts until it is waived, and a different one ends the waiver', async () => {
  const device = await addAttester(app, 'waived', { tasks: ['meter'] });
  await device.answer({ image: altered(factory) });
  expect(await alertsAfter(0)).toMatchObject([
    { severity: 'critical', devices: expect.arrayContaining(['waived']) },
  ]);

  const devices = { filter: { attestation: 'mismatched' } };
  await app.api.post('/devices/attestation/waive', { devices });
  expect(await alertsAfter(0, 2)).toEqual([]);
  await device.check();
  expect(await device.answer({ image: altered(factory) })).toMatchObject({
    state: 'mismatched',
    waiver: { by: expect.any(String) },
  });
  await device.send({}, { meter: 50 });

  await device.answer({ key: newKey().privateKey });
  await device.send({}, { meter: 80 });
  expect(await device.state()).toMatchObject({ cause: 'wrong_key', waiver: null });
  expect(await countedTicks(app, 'device=waived')).toBe(50);
});
