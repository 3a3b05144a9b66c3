import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { publicPoint } from '@sublet/api/releases/rules/keys';
import { readRelease } from '@sublet/api/releases/rules/release-file';
import { registerFirmware } from '@sublet/infra/commands/firmware';
import { registerVirtualDevice } from '@sublet/infra/commands/virtual-device';
import { generateKeyFiles } from '@sublet/infra/release/key-files';
import { LOOPBACK } from '@sublet/infra/system/ports';
import { Command } from 'commander';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { countedTicks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { sublet } from '../support/command.ts';
import { worker } from './device-programs.ts';
import { addProgram, eventually } from './fixture.ts';

let app;
let dir;
let programId;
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

const server = (url = app.url()) => ['--url', url, '--data-dir', dir];
const command = (args) => sublet([...args, ...server()], { SUBLET_TOKEN: app.token });

/** In this process, which is far quicker for a command that is refused. */
function attempt(args, url?) {
  vi.stubEnv('SUBLET_TOKEN', app.token);
  onTestFinished(() => void vi.unstubAllEnvs());
  const program = new Command().exitOverride().configureOutput({ writeErr: () => undefined });
  registerFirmware(program);
  registerVirtualDevice(program);
  return program.parseAsync([...args, ...server(url)], { from: 'user' });
}

function buildArgs(out, ...more) {
  const usual = ['--fleet', 'field', '--target', 'linux', '--out', join(dir, out)];
  return ['firmware', 'build', ...usual, ...more];
}

function deviceArgs(id, image = join(dir, 'image/sublet')) {
  return ['virtual-device', id, '--fleet', 'field', '--image', image];
}

const programState = async () => (await app.api.get(`/programs/${programId}`)).state;
const presenceOf = async (id) => (await app.api.get(`/devices/${id}`)).presence;

test("a build releases the fleet's programs, and a virtual device runs them", async () => {
  const { code, output } = await command(buildArgs('image', '--version', '1.2.3')).ended;
  expect(output).toMatch(new RegExp(`${programId} +[\\d,]+ bytes of flash +air`));
  expect(output).toContain(`--image '${join(dir, 'image/sublet')}'`);
  expect(output).toContain('can never be updated over the air');
  expect(code).toBe(0);
  expect(await programState()).toBe('released');

  const first = command(deviceArgs('bench'));
  await first.printed('connected to');
  expect(await app.api.get('/devices/bench')).toMatchObject({ simulated: true, fleet: 'field' });
  await app.api.post('/placements', { task: 'air', device: 'bench' });
  await eventually(async () => expect(await programState()).toBe('running'));
  const { firmware } = (await app.api.get('/devices/bench/state')).inventory;
  expect(output).toContain(`Version 1.2.3 for linux, digest ${firmware.digest}`);
  expect((await first.stop('SIGINT')).code).toBe(0);

  // What it saved as it stopped is sent when it next starts.
  const second = command(['virtual-device', 'bench']);
  await eventually(async () => expect(await countedTicks(app, 'task=air')).toBeGreaterThan(0));
  await second.printed('connected to');
  expect(second.output()).not.toContain('Enrolled');

  await eventually(async () => expect(await presenceOf('bench')).toBe('online'));
  await second.stop('SIGKILL');
  await eventually(async () => expect(await presenceOf('bench')).toBe('offline'));
}, 300_000);

test("a virtual device does not take a board's identity", async () => {
  await expect(attempt(deviceArgs('board'))).rejects.toThrow('choose another id');
  expect(await readdir(join(dir, 'virtual-devices/board'))).toEqual([]);
});

test('a signed build trusts only the keys that it is given, and is uploaded', async () => {
  const names = ['own', 'spare', 'other'];
  const keys = await Promise.all(names.map((name) => generateKeyFiles(join(dir, `${name}.key`))));
  const pems = await Promise.all(keys.map(({ publicFile }) => readFile(publicFile, 'utf8')));
  for (const index of [0, 2]) {
    await app.api.post('/release-keys', { name: names[index], publicKey: pems[index] });
  }

  // No target: the one device of the fleet that has reported is virtual.
  const args = ['firmware', 'build', '--fleet', 'field', '--out', join(dir, 'signed'), '--upload'];
  const signing = ['--key', keys[0].privateFile, '--trust', keys[1].publicFile];
  await attempt([...args, ...signing, '--security-version', '3']);

  const { image, facts, keyId } = readRelease(await readFile(join(dir, 'signed/sublet.release')));
  expect(facts).toMatchObject({ chip: 'linux', project: 'sublet', securityVersion: 3 });
  expect(keyId).toBe(keys[0].id);
  expect(pems.map((pem) => image.includes(publicPoint(pem)))).toEqual([true, true, false]);
  const { items } = await app.api.get('/releases');
  expect(items).toMatchObject([{ sha256: facts.sha256, programs: [{ id: programId }] }]);
});

test('a module that is not the approved one is not built', async () => {
  const listing = await app.api.get('/fleets/field/programs');
  const mock = createServer(({ url }, response) => {
    response.end(url.includes('/module') ? worker(3) : JSON.stringify(listing));
  });
  await once(mock.listen(0, LOOPBACK), 'listening');
  onTestFinished(() => void mock.close());

  const url = `http://${LOOPBACK}:${mock.address().port}`;
  await expect(attempt(buildArgs('swapped'), url)).rejects.toThrow('its SHA-256 differs');
  expect(existsSync(join(dir, 'swapped'))).toBe(false);
});

test('a wrong request is refused by name, with nothing made', async () => {
  const stranger = await generateKeyFiles(join(dir, 'stranger.key'));
  const refusals = [
    [buildArgs('refused', '--version', '1";'), 'A version is'],
    [buildArgs('refused', '--without', 'files,mail'), 'Name any of secrets, '],
    [buildArgs('refused', '--production'), 'are for boards'],
    [buildArgs('refused', '--fleet', 'nowhere'), 'There is no fleet "nowhere"'],
    [deviceArgs('ghost', join(dir, 'none')), `is not a virtual device's image`],
    [deviceArgs('ghost', import.meta.filename), `is not a virtual device's image`],
    [['virtual-device', 'ghost'], 'holds no image yet'],
    [buildArgs('refused', '--target', 'esp32c3'), 'has the chip esp32s3'],
    [buildArgs('refused', '--upload'), '--upload needs --key'],
    [buildArgs('refused', '--key', stranger.privateFile, '--upload'), 'not registered'],
    [buildArgs('refused', '--key', stranger.publicFile), 'not a private key'],
    [buildArgs('refused', '--trust', stranger.privateFile), 'This is a private key'],
    [buildArgs('refused', '--security-version', '4294967296'), 'must be a whole number'],
  ];
  for (const [args, cause] of refusals) await expect(attempt(args)).rejects.toThrow(cause);
  expect(existsSync(join(dir, 'refused'))).toBe(false);
  expect((await app.api.send('GET', '/devices/ghost')).status).toBe(404);
});
