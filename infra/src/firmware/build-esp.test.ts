import { generateKeyPairSync } from 'node:crypto';
import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { buildEspImage, type EspBuild } from './build-esp.ts';

// ESP-IDF is in no package registry, so a whole build is checked by hand: see docs/boards.md.

let dir: string;

beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'sublet-esp-test-'));
  vi.stubEnv('PATH', dir);
  vi.stubEnv('IDF_PATH', undefined);
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(dir, { recursive: true });
});

function build(options: Partial<EspBuild> = {}) {
  const outDir = join(dir, 'image');
  return buildEspImage({ target: 'esp32s3', programs: [], version: '1.0', outDir, ...options });
}

test('says how to get ESP-IDF, and writes nothing', async () => {
  await expect(build()).rejects.toThrow(/needs ESP-IDF 5\.5.*\n.*export\.sh/);
  expect(await readdir(dir)).toEqual([]);
});

test("names the target's compiler when ESP-IDF was installed without it", async () => {
  vi.stubEnv('IDF_PATH', dir);
  await writeFile(join(dir, 'idf.py'), '', { mode: 0o755 });
  await expect(build({ target: 'esp32c3' })).rejects.toThrow(
    /riscv32-esp-elf-gcc is not on PATH.*install\.sh esp32c3/,
  );
});

test.each([{ production: true }, { signingKey: 'key.pem' }])('refuses %o alone', async (half) => {
  await expect(build(half)).rejects.toThrow('give both or neither');
});

test('refuses a key that secure boot cannot use', async () => {
  const signingKey = join(dir, 'key.pem');
  await expect(build({ production: true, signingKey })).rejects.toThrow('Cannot read the signing');

  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(signingKey, privateKey.export({ type: 'pkcs8', format: 'pem' }));
  await expect(build({ production: true, signingKey })).rejects.toThrow('not a private RSA-3072');
});
