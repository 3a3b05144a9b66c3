import { mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { estimateMonth } from '@sublet/infra/emulator/estimate';
import { BUILT_IN_OFFER, fetchOffer } from '@sublet/infra/emulator/offer';
import { exampleFile, exampleProgram } from '@sublet/infra/firmware/examples';
import { createApiClient } from '@sublet/infra/system/api-client';
import { monthOf } from '@sublet/schemas/months';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { sublet } from '../support/command.ts';
import { addUser } from '../support/people.ts';

let dir;
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'sublet test emulate-'));
});
afterAll(() => rm(dir, { recursive: true, force: true }));

async function file(name, content) {
  await writeFile(join(dir, name), content);
  return join(dir, name);
}

const example = async (name) => file(`${name}.wasm`, await exampleProgram(name));

async function emulate(args, env = {}) {
  const { code, output } = await sublet(['emulate', ...args], env).ended;
  const json = /^\{.*\}$/m.exec(output)?.[0];
  return { code, output, outcome: json && JSON.parse(json) };
}

test('a month is priced from the share of time and the reservations', () => {
  const sizes = { stackBytes: 4096, memoryBytes: 2048, codeBytes: 512 };
  const use = { tier: 'priority', ticks: 50, spanMs: 5000, devices: 300, ...sizes };
  const { lines, perDevice, total } = estimateMonth(use, BUILT_IN_OFFER, new Date());

  // 1% of 30 days is 25.92 million ticks.
  expect(lines.map((line) => [line.charge, line.quantity, line.perDevice, line.amount])).toEqual([
    ['ticks:priority', '7776000000', '0.259200', '77.76'],
    ['stack', '1200', '0.040000', '12.00'],
    ['memory', '600', '0.020000', '6.00'],
    ['code', '150', '0.001000', '0.30'],
    ['placement', '300', '0.000000', '0.00'],
  ]);
  expect([perDevice, total]).toEqual(['0.320200', '96.06']);
});

test("an endless loop ends by itself, and is priced on its tenant's own plan", async () => {
  const app = await startApp();
  onTestFinished(() => app.stop());
  const staff = createApiClient({ url: app.url(), token: app.token });
  expect(await fetchOffer(staff, new Date())).toEqual({
    ...BUILT_IN_OFFER,
    plan: expect.any(String),
  });

  const ticks = { brief: { model: 'unit', unitPrice: '1', per: '1000000' } };
  const terms = { ...BUILT_IN_OFFER.terms, ticks, minimum: '5000' };
  await app.api.post('/tiers', { id: 'brief', name: 'Brief', kind: 'shared', sliceMs: 50 });
  await app.api.post('/tenants', { id: 'acme', name: 'Acme', currency: 'JPY' });
  await app.api.post('/plans', { id: 'dear', name: 'Dear', currency: 'JPY', terms });
  await app.api.put(`/tenants/acme/plans/${monthOf(new Date())}`, { plan: 'dear' });
  const { token } = await (await addUser(app, 'tenant', 'acme')).createToken();

  const loop = await file('loop.c', '#include "sublet.h"\nvoid run(void) { for (;;) {} }');
  const options = ['--duration', '1s', '--tier', 'brief', '--url', app.url(), '--json'];
  const { code, outcome } = await emulate([loop, ...options], { SUBLET_TOKEN: token });

  expect(code).toBe(0);
  expect(outcome.preemptions).toBeGreaterThan(0);
  // The last turn may still be open.
  expect(outcome.turns - outcome.preemptions).toBeOneOf([0, 1]);
  expect(outcome.ticks).toBeGreaterThan(0);
  expect(outcome.ticks).toBeLessThanOrEqual(outcome.turns * 50);
  expect(outcome.cost).toMatchObject({ plan: 'the plan "Dear"', currency: 'JPY', total: '5000' });
  const monthly = Math.floor((outcome.ticks * 30 * 86_400_000) / outcome.spanMs);
  expect(outcome.cost.lines[0]).toMatchObject({ charge: 'ticks:brief', quantity: `${monthly}` });
});

test('bytes are kept across deep sleep, and Ctrl-C sums up and leaves nothing behind', async () => {
  const countWakes = async (name) => {
    const TMPDIR = join(dir, `tmp-${name}`);
    await mkdir(TMPDIR);
    const args = ['emulate', await example(name), '--deep-sleep', '20ms', '--duration', '1h'];
    const command = sublet(args, { TMPDIR });
    await command.printed('Wake 3');
    const { code, output } = await command.stop('SIGINT');

    expect(code).toBe(0);
    expect(output.match(/Nothing was kept/g)).toHaveLength(1);
    expect(output).toMatch(/Memory +1,\d{3} of 2,048 bytes[^]*Deep sleeps +\d/);
    expect(output).toMatch(/Stack reserved +4 KiB-months +0.040000 +0.04[^]*not an ESP32/);
    expect((await readdir(TMPDIR)).filter((entry) => !entry.startsWith('tsx-'))).toEqual([]);
  };
  await Promise.all(['counter.c', 'counter.ts'].map(countWakes));
});

test('a trap ends the run with its kind and advice', async () => {
  const { code, output } = await emulate([exampleFile('crash.c'), '--duration', '1h']);
  expect(code).toBe(2);
  expect(output).toMatch(/sensor: 600[^]*trapped: division_by_zero\.\nIt divided/);
  expect(output).not.toContain('Estimated cost');
});

test('what a server would refuse is refused before a build', async () => {
  const hello = await example('hello.c');
  const refusals = [
    [[await file('notes.wasm', 'some text')], 'notes.wasm cannot run on a device'],
    [[join(dir, 'absent.wasm')], 'There is no file'],
    [[hello, '--memory', '1k'], 'Raise --memory'],
    [[hello, '--tier', 'gold'], 'Choose from: spot, standard, priority, deadline'],
    [[hello, '--tier', 'deadline', '--deep-sleep', '1s'], 'stays awake'],
  ];
  const ended = await Promise.all(refusals.map(([args]) => emulate(args)));
  expect(ended).toMatchObject(
    refusals.map(([, cause]) => ({ code: 1, output: expect.stringContaining(cause) })),
  );
});
