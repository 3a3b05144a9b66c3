import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LOOPBACK } from '@sublet/infra/system/ports';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { countedTicks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { sublet } from '../support/command.ts';
import { worker } from './device-programs.ts';
import { addProgram, eventually } from './fixture.ts';

let app;
let dir;
let programId;
let built;
beforeAll(async () => {
  app = await startApp();
  dir = await mkdtemp(join(tmpdir(), 'sublet build '));
  await app.api.post('/fleets', { id: 'field', name: 'Field' });
  programId = await addProgram(app, 'air', { wasm: worker(2) });
  await app.api.post('/devices', { id: 'board', fleet: 'field' });
  await app.api.post('/placements', { task: 'air', device: 'board' });
});
afterAll(async () => {
  await app?.stop();
  await rm(dir, { recursive: true, force: true });
});

function command(args, url = app.url()) {
  return sublet([...args, '--url', url, '--data-dir', dir], { SUBLET_TOKEN: app.token });
}

function build(out, args = [], url?) {
  const usual = ['--fleet', 'field', '--target', 'linux', '--out', join(dir, out)];
  return command(['firmware', 'build', ...usual, ...args], url).ended;
}

const buildOnce = () => (built ??= build('image', ['--version', '1.2.3']));
const runDevice = (id) =>
  command(['virtual-device', id, '--fleet', 'field', '--image', join(dir, 'image/sublet')]);
const programState = async () => (await app.api.get(`/programs/${programId}`)).state;
const presenceOf = async (id) => (await app.api.get(`/devices/${id}`)).presence;

test("a build releases the fleet's programs, and a virtual device runs them", async () => {
  const { code, output } = await buildOnce();
  expect(output).toMatch(new RegExp(`${programId} +[\\d,]+ bytes of flash +air`));
  expect(output).toContain(`--image '${join(dir, 'image/sublet')}'`);
  expect(code).toBe(0);
  expect(await programState()).toBe('released');

  const first = runDevice('bench');
  await first.printed('connected to');
  expect(await app.api.get('/devices/bench')).toMatchObject({ simulated: true, fleet: 'field' });
  await app.api.post('/placements', { task: 'air', device: 'bench' });
  await eventually(async () => expect(await programState()).toBe('running'));
  const { firmware } = (await app.api.get('/devices/bench/state')).inventory;
  expect(output).toContain(`Version 1.2.3 for linux, digest ${firmware.digest}`);
  expect((await first.stop('SIGINT')).code).toBe(0);

  // What it saved as it stopped is sent when it next starts.
  const second = runDevice('bench');
  await eventually(async () => expect(await countedTicks(app, 'task=air')).toBeGreaterThan(0));
  await second.printed('connected to');
  expect(second.output()).not.toContain('Enrolled');

  await eventually(async () => expect(await presenceOf('bench')).toBe('online'));
  await second.stop('SIGKILL');
  await eventually(async () => expect(await presenceOf('bench')).toBe('offline'));
});

test("a virtual device does not take a board's identity", async () => {
  await buildOnce();
  const { code, output } = await runDevice('board').ended;
  expect([code, output]).toEqual([1, expect.stringContaining('choose another id')]);
  expect(await readdir(join(dir, 'virtual-devices/board'))).toEqual([]);
});

test('a module that is not the approved one is not built', async () => {
  const listing = await app.api.get('/fleets/field/programs');
  const server = createServer(({ url }, response) => {
    response.end(url.includes('/module') ? worker(3) : JSON.stringify(listing));
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  onTestFinished(() => void server.close());

  const { code, output } = await build(
    'swapped',
    [],
    `http://${LOOPBACK}:${server.address().port}`,
  );
  expect([code, output]).toEqual([1, expect.stringContaining('its SHA-256 differs')]);
  expect(existsSync(join(dir, 'swapped'))).toBe(false);
});

test('a wrong request is refused by name, with nothing made', async () => {
  const missingImage = ['virtual-device', 'ghost', '--image', join(dir, 'none')];
  const outcomes = await Promise.all([
    build('refused', ['--version', '1";']),
    build('refused', ['--production']),
    build('refused', ['--fleet', 'nowhere']),
    command(missingImage).ended,
  ]);
  const causes = ['A version is', 'are for boards', 'nowhere', 'is not an executable file'];
  expect(outcomes).toEqual(
    causes.map((cause) => ({ code: 1, output: expect.stringContaining(cause) })),
  );
  expect(existsSync(join(dir, 'refused'))).toBe(false);
  expect((await app.api.send('GET', '/devices/ghost')).status).toBe(404);
});
