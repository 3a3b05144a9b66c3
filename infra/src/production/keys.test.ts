import { createPrivateKey, X509Certificate } from 'node:crypto';
import { mkdtemp, readdir, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadAuthority } from '@sublet/api/pki/authority';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { makeKeys, requireKeys } from './keys.ts';

const now = new Date();
let dir;
beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'sublet-keys-'));
});
afterEach(() => rm(dir, { recursive: true }));

const read = (names) => Promise.all(names.map((name) => readFile(join(dir, name), 'utf8')));

test('makes private files, and a second time only those that are missing', async () => {
  const names = await makeKeys(dir, now);
  expect((await readdir(dir)).sort()).toEqual(names.toSorted());
  for (const name of names) expect((await stat(join(dir, name))).mode & 0o777).toBe(0o600);
  expect(new Set(await read(names)).size).toBe(6);

  const others = names.filter((name) => name !== 'metrics-token');
  const before = await read(others);
  await rm(join(dir, 'metrics-token'));
  expect(await makeKeys(dir, now)).toEqual(['metrics-token']);
  expect(await read(others)).toEqual(before);
});

test.each(['ca.crt', 'ca.key'])('does not replace an authority that lost %s', async (name) => {
  await makeKeys(dir, now);
  await rm(join(dir, name));
  await expect(makeKeys(dir, now)).rejects.toThrow(`${name} is missing`);
  expect(() => requireKeys([join(dir, name)])).toThrow('It is missing');
});

test('two at once leave a certificate that matches its key', async () => {
  await Promise.allSettled([makeKeys(dir, now), makeKeys(dir, now)]);
  const [certPem, keyPem] = await read(['ca.crt', 'ca.key']);
  expect(new X509Certificate(certPem).checkPrivateKey(createPrivateKey(keyPem))).toBe(true);
});

test('the API writes no revocation list beside these keys', async () => {
  const names = await makeKeys(dir, now);
  await (await loadAuthority(dir)).writeRevocationList([], now);
  expect(await readdir(dir)).toHaveLength(names.length);
});
