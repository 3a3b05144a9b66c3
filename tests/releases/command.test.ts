import { mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { format } from 'node:util';
import { registerRelease } from '@sublet/infra/commands/release';
import { loadPoint } from '@sublet/infra/release/key-files';
import { Command } from 'commander';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { startApp } from '../support/app.ts';
import { sublet } from '../support/command.ts';
import { newImage, newKey } from './fixture.ts';

let app;
let dir;

beforeAll(async () => {
  app = await startApp({ SUBLET_SLOT_BYTES: '0x80000' });
  dir = await mkdtemp(join(tmpdir(), 'sublet-release-'));
  const access = { url: app.url(), mqttUrl: '', token: app.token };
  await writeFile(join(dir, 'access.json'), JSON.stringify(access));
});
afterEach(() => vi.unstubAllEnvs());
afterAll(async () => {
  await app.stop();
  await rm(dir, { recursive: true, force: true });
});

/** In this process, which spares the start-up. Paths are in the test's folder. */
async function release(line, dataDir = dir) {
  vi.stubEnv('INIT_CWD', dir).stubEnv('XDG_CONFIG_HOME', dir).stubEnv('SUBLET_DATA_DIR', dataDir);
  const printed = [];
  const spies = (['log', 'error'] as const).map((stream) =>
    vi.spyOn(console, stream).mockImplementation((...parts) => printed.push(format(...parts))),
  );
  const program = new Command().exitOverride();
  registerRelease(program);
  try {
    await program.parseAsync(['release', ...line.split(' ')], { from: 'user' });
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
  return printed.join('\n');
}

const write = (name, bytes) => writeFile(join(dir, name), bytes);

test('from a new key to a release, and to the key being retired', async () => {
  const [id] = /[0-9a-f]{16}/.exec(await release('keygen'));
  expect((await stat(join(dir, 'sublet/release.key'))).mode & 0o777).toBe(0o600);
  expect(await release('trust sublet/release.pub --name Laptop')).toBe(`${id}  in use   Laptop`);

  const point = await loadPoint(join(dir, 'sublet/release.pub'));
  const payload = Buffer.concat([Buffer.alloc(400_000), point]);
  await write('app.bin', newImage({ version: '3.0.0', payload }));
  expect(await release('sign app.bin')).not.toContain('Warning');
  expect(await release('inspect app.release')).toMatch(new RegExp(`Version +3.0.0[^]*key ${id}`));

  const args = ['release', 'upload', join(dir, 'app.release'), '--version', '4', '--data-dir', dir];
  const { code, output } = await sublet(args).ended;
  const [uploaded] = (await app.api.get('/releases')).items;
  expect(code).toBe(0);
  expect(output).toMatch(/50%[^]*100%/);
  expect(output).toContain(`Version 3.0.0 for esp32s3 is now release ${uploaded.id}`);
  expect(output).toContain('Warning: The version "4" was ignored');

  await write('large.bin', newImage({ payload: Buffer.alloc(0x80000) }));
  expect(await release('sign large.bin')).toMatch(/Warning: .* could never be updated/);
  await expect(release('upload large.release')).rejects.toThrow(/slot holds 524,288 bytes/);

  await release(`retire ${id}`);
  expect(await release('keys')).toContain(`${id}  retired`);
  expect(await release('sign app.bin')).toMatch(/Warning: This key is retired/);
});

test('a key is never overwritten, and a refusal leaves no half of one', async () => {
  await write('taken.key', 'mine');
  await write('half.pub', 'mine');

  await expect(release('keygen taken.key')).rejects.toThrow(/never overwritten/);
  await expect(release('keygen half.key')).rejects.toThrow(/half.pub exists/);
  expect(await readFile(join(dir, 'taken.key'), 'utf8')).toBe('mine');
  expect((await readdir(dir)).filter((name) => /^(taken|half)/.test(name)).sort()).toEqual([
    'half.pub',
    'taken.key',
  ]);
});

test('an encrypted key needs its passphrase, and signs with no server', async () => {
  await write('offline.bin', newImage());
  const sign = () => release('sign offline.bin --key locked.key', join(dir, 'none'));
  vi.stubEnv('SUBLET_KEY_PASSPHRASE', 'a passphrase for tests');
  await release('keygen locked.key');
  expect(await sign()).toMatch(/offline.release\nWarning: The image does not trust this key/);

  vi.stubEnv('SUBLET_KEY_PASSPHRASE', 'another');
  await expect(sign()).rejects.toThrow(/does not open this key/);
  vi.stubEnv('SUBLET_KEY_PASSPHRASE', undefined);
  await expect(sign()).rejects.toThrow(/Put its passphrase in SUBLET_KEY_PASSPHRASE/);
});

test('a key that Windows saved is the same key', async () => {
  const key = newKey();
  for (const pem of [key.publicPem, key.privatePem]) {
    await write('windows.pem', Buffer.from(`\ufeff${pem.replaceAll('\n', '\r\n')}`, 'utf16le'));
    expect(await loadPoint(join(dir, 'windows.pem'))).toEqual(key.point);
  }
});

test.each([
  ['trust own.key', /own.key: This is a private key/],
  ['sign plain.bin --key own.pub', /own.pub: This is not a private key/],
  ['sign plain.bin --key own.key --out own.key', /must end in .release/],
  ['sign missing.bin --key own.key', /missing.bin: There is no such file/],
  ['upload plain.bin', /plain.bin: The image is unsigned/],
  ['inspect own.pub', /own.pub: This is a key/],
])('%s is refused before any server is asked', async (line, message) => {
  const { privatePem, publicPem } = newKey();
  await write('own.key', privatePem);
  await write('own.pub', publicPem);
  await write('plain.bin', newImage());

  await expect(release(line, join(dir, 'none'))).rejects.toThrow(message);
});
