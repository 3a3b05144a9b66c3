import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { repositoryRoot } from '@sublet/infra/system/host';
import { expect, test } from 'vitest';
import { createClient } from '../support/client.ts';
import { newDataDir, start } from '../support/command.ts';

test("the protocol page's example works as printed", async () => {
  const page = await readFile(join(repositoryRoot, 'docs/protocol.md'), 'utf8');
  const [, example] = /```sh\n(.*?)```/s.exec(page);
  const dataDir = await newDataDir();
  const { access } = await start(dataDir, ['--empty']);

  const env = { ...process.env, SUBLET_DATA_DIR: dataDir, TMPDIR: dirname(dataDir) };
  await promisify(execFile)('sh', ['-ec', example], { env });

  const api = createClient(() => access.url, access.token);
  const range = 'from=2020-01-01T00:00:00Z&to=2100-01-01T00:00:00Z&device=bench-1';
  await expect.poll(() => api.get(`/usage?${range}`)).toMatchObject({ total: { ticks: '1500' } });
  expect((await api.get(`/activity?${range}`)).wakeCycles.total).toBe('3');
});
