import { dispute, MAX_DISPUTES_PER_INVOICE } from '@sublet/schemas/http/disputes';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addCustomer, refusal } from '../pricing/fixture.ts';
import { startApp } from '../support/app.ts';
import { asTenant } from '../support/people.ts';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

async function addComplainer(tenant) {
  const { invoice } = await addCustomer(app, tenant);
  const { path } = await invoice();
  const api = await asTenant(app, tenant);
  const send = (line, invoicePath = path) =>
    api.send('POST', `${invoicePath}/disputes`, { line, message: 'Too much.\nPlease check.' });
  return { path, api, send, open: async (line) => dispute.parse((await send(line)).body) };
}

const answer = ({ id }, more = {}) =>
  app.api.send('POST', `/disputes/${id}/answer`, { reply: 'We have checked.', ...more });

async function mailAbout({ id }) {
  const rows = await app.db
    .selectFrom('mail_outbox')
    .select('key')
    .where('about', '=', id)
    .orderBy('position')
    .execute();
  return rows.map(({ key }) => key.split(':')[0]);
}

test('a reply closes a dispute, and both sides are mailed', async () => {
  const { path, api, open } = await addComplainer('asker');
  const opened = await open('stack');
  expect(opened).toMatchObject({
    state: 'open',
    line: { description: 'Stack reserved', amount: '10.00' },
  });
  expect((await api.get(path)).openDisputes).toBe(1);

  await answer(opened);
  expect(await api.get(path)).toMatchObject({
    balance: '110.00',
    openDisputes: 0,
    disputes: [{ state: 'answered', reply: 'We have checked.', creditNote: null }],
  });
  expect((await api.get('/disputes?state=open')).items).toEqual([]);
  expect(await mailAbout(opened)).toEqual(['dispute-opened', 'dispute-answered']);
});

test('an answer and its credit note happen together, and once', async () => {
  const { path, api, open } = await addComplainer('winner');
  const opened = await open('stack');

  expect(await refusal(answer(opened, { creditAmount: '10.01' }))).toBe('409 creditAmount');
  expect(await api.get(path)).toMatchObject({ openDisputes: 1, creditNotes: [] });
  expect(await mailAbout(opened)).toEqual(['dispute-opened']);

  const outcomes = await Promise.all(
    [1, 2].map(() => refusal(answer(opened, { creditAmount: '4' }))),
  );
  expect(outcomes.sort()).toEqual(['200', '409 id']);
  expect(await api.get(path)).toMatchObject({
    balance: '106.00',
    disputes: [{ creditNote: { total: '-4.00', isVoid: false } }],
  });
});

test('a line has one open dispute at a time, and an invoice only so many', async () => {
  const { api, send, open } = await addComplainer('insistent');
  const outcomes = await Promise.all([1, 2, 3].map(() => refusal(send('stack'))));
  expect(outcomes.sort()).toEqual(['201', '409 line', '409 line']);
  expect(await refusal(send('memory'))).toBe('422 line');

  for (let count = 1; count < MAX_DISPUTES_PER_INVOICE; count++) {
    await answer(await open('placement'));
  }
  expect(await refusal(send('placement'))).toBe('409 id');

  const { nextCursor } = await api.get(`/disputes?limit=${MAX_DISPUTES_PER_INVOICE - 1}`);
  expect((await api.get(`/disputes?cursor=${nextCursor}`)).items).toMatchObject([
    { line: { id: 'stack' } },
  ]);
});

test('a void invoice takes no new dispute, and an open one only a reply', async () => {
  const { path, send, open } = await addComplainer('moot');
  const opened = await open('stack');
  await app.api.post(`${path}/void`, { reason: 'A mistake' });

  expect(await refusal(send('placement'))).toBe('409 id');
  expect(await refusal(answer(opened, { creditAmount: '1' }))).toBe('409 id');
  expect(await refusal(answer(opened))).toBe('200');
});

test("a tenant neither sees another's disputes nor disputes its invoices", async () => {
  const owner = await addComplainer('owner');
  const stranger = await addComplainer('stranger');
  const { id } = await owner.open('stack');

  expect(await refusal(stranger.send('stack', owner.path))).toBe('404');
  expect((await stranger.api.get('/disputes')).items).toEqual([]);
  expect((await stranger.api.get('/disputes?tenant=owner')).items).toEqual([]);
  expect((await app.api.get('/disputes?tenant=owner')).items).toMatchObject([{ id }]);
});
