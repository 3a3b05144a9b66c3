import { mkdir, mkdtemp, readdir, rm, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cached } from './cache.ts';

test('a new entry removes the compiles that have long gone unused, and no download', async () => {
  const dir = await mkdtemp(join(tmpdir(), 'sublet-cache-'));
  vi.stubEnv('SUBLET_CACHE_DIR', dir);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await rm(dir, { recursive: true });
  });
  const daysOld = { 'object-unused': 15, 'object-used': 15, 'object-recent': 13, 'programs-1': 99 };
  for (const [name, days] of Object.entries(daysOld)) {
    const then = new Date(Date.now() - days * 86_400_000);
    await mkdir(join(dir, name));
    await utimes(join(dir, name), then, then);
  }

  await cached('object-used', () => Promise.reject(new Error('It was there already')));
  await cached('object-new', () => Promise.resolve());

  expect((await readdir(dir)).sort()).toEqual([
    'object-new',
    'object-recent',
    'object-used',
    'programs-1',
  ]);
});
