import { challengeScheduled } from '@sublet/api/attestation/schedule';
import { DAY_MS, HOUR_MS } from '@sublet/schemas/durations';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addAttester, listed, startAttestedFleet, timing } from './fixture.ts';

let app;

beforeAll(async () => {
  app = await startAttestedFleet();
});
afterAll(() => app.stop());

test('the schedule passes over devices that are offline or have not heard the last challenge', async () => {
  const devices = await Promise.all(['due', 'away', 'deaf'].map((id) => addAttester(app, id)));
  const [due, away] = devices;
  await Promise.all([due.answer(), away.answer()]);
  for (const state of ['online', 'offline']) {
    await away.connection.publish('status', { state, connection: 'c1' });
  }
  await expect.poll(() => listed(app, 'presence=offline')).toContain('away');
  const nonces = () => Promise.all(devices.map((device) => device.nonce()));
  const before = await nonces();

  await challengeScheduled(app.db, timing(19 * HOUR_MS));
  expect(await nonces()).toEqual(before);
  await challengeScheduled(app.db, timing(DAY_MS));
  expect((await nonces()).map((nonce, at) => nonce !== before[at])).toEqual([true, false, false]);

  const backdate = (id, column, agoMs) =>
    app.db
      .updateTable('attestations')
      .set(column, new Date(Date.now() - agoMs))
      .where('device_id', '=', id)
      .execute();
  const { verifiedAt } = await away.state();
  const stored = app.db.selectFrom('attestations').select('stale_at');
  expect(await stored.where('device_id', '=', 'away').execute()).toEqual([
    { stale_at: new Date(Date.parse(verifiedAt) + 2 * DAY_MS) },
  ]);
  await backdate('due', 'awaited_since', 7 * HOUR_MS);
  await backdate('away', 'stale_at', 1000);
  expect(await due.state()).toMatchObject({ state: 'stale', cause: 'unanswered' });
  expect(await away.state()).toMatchObject({ state: 'stale', cause: 'too_old' });
  expect(await due.answer()).toMatchObject({ state: 'verified' });
});
