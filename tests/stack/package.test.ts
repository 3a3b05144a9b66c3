import { mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { repositoryRoot } from '@sublet/infra/system/host';
import { freePort } from '@sublet/infra/system/ports';
import { run } from '@sublet/infra/system/run';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createClient } from '../support/client.ts';
import { sublet } from '../support/command.ts';

const PATIENT = { timeout: 240_000, interval: 250 };

let dir;
let packed;

const readJson = async (...path) => JSON.parse(await readFile(join(...path), 'utf8'));

// What `npm test` says of this checkout would follow npm into the other folder.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_config_local_prefix|INIT_CWD)$/.test(name),
  ),
);

function installed(...args) {
  const where = { command: join(dir, 'node_modules/.bin/sublet'), cwd: dir };
  return sublet(args, { XDG_DATA_HOME: join(dir, 'share'), INIT_CWD: dir }, where);
}

async function packageFiles() {
  const root = join(dir, 'node_modules/sublet');
  const names = (await readdir(root, { recursive: true })).sort();
  return Promise.all(names.map(async (name) => [name, (await stat(join(root, name))).mtimeMs]));
}

beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'sublet-installed-'));
  const pack = ['pack', '--json', '--pack-destination', dir];
  [packed] = JSON.parse(await run('npm', pack, { cwd: repositoryRoot, env }));
  await writeFile(join(dir, 'package.json'), '{}');
  const install = ['install', '--prefer-offline', '--no-audit', `./${packed.filename}`];
  await run('npm', install, { cwd: dir, env });
}, 600_000);
afterAll(() => rm(dir, { recursive: true, force: true }));

test('the package holds no test, secret or data', () => {
  const paths = packed.files.map(({ path }) => path);
  const unwanted = /(^|\/)(\.|tests?\/|node_modules)|[._](test|fixture)\.|\.(key|pem)$|stack\.json/;
  expect(paths).toContain('web/dist/index.html');
  expect(paths.filter((path) => unwanted.test(path))).toEqual([]);
});

test("the package depends on exactly what the server's workspaces do", async () => {
  const wanted = [];
  for (const workspace of ['schemas', 'api', 'infra']) {
    const { dependencies } = await readJson(repositoryRoot, workspace, 'package.json');
    wanted.push(...Object.entries(dependencies).filter(([name]) => !name.startsWith('@sublet/')));
  }
  const { dependencies } = await readJson(repositoryRoot, 'package.json');
  const listed = (entries) => [...new Set(entries.map((entry) => entry.join('@')))].sort();
  expect(listed(Object.entries(dependencies))).toEqual(listed(wanted));
});

test('installed, it runs the demo and the tools, and writes nothing in its folder', async () => {
  const files = await packageFiles();
  const stack = installed('start', '--port', String(await freePort()));
  await stack.printed('virtual devices');
  expect(stack.output()).toContain('virtual devices run the real firmware');

  const { url, token } = await readJson(dir, 'share/sublet/access.json');
  const api = createClient(() => url, token);
  const [script] = /\/assets\/[^"]+\.js/.exec(await (await fetch(url)).text());
  expect((await fetch(url + script)).status).toBe(200);

  const example = join(dir, 'node_modules/sublet/firmware/examples/assemblyscript/hello.ts');
  await writeFile(join(dir, 'hello.ts'), await readFile(example));
  for (const command of [
    ['compile', 'hello.ts'],
    ['emulate', 'hello.wasm', '--duration', '1s'],
    ['firmware', 'build', '--fleet', 'demo-virtual', '--out', 'image'],
  ]) {
    expect(await installed(...command).ended).toMatchObject({ code: 0 });
  }

  const isRunning = async () =>
    (await api.get('/programs')).items.some(({ runningCount }) => runningCount > 0);
  await expect.poll(isRunning, PATIENT).toBe(true);
  const invoices = async () => (await api.get('/invoices')).items;
  await expect.poll(invoices, PATIENT).not.toEqual([]);
  expect(await api.get(`/invoices/${(await invoices())[0].id}/pdf`)).toMatch(/^%PDF/);
  const { id } = (await invoices()).find(({ kind }) => kind === 'invoice');
  const evidence = await api.get(`/invoices/${id}/evidence`);
  await writeFile(join(dir, 'evidence.json'), JSON.stringify(evidence));

  expect((await stack.stop()).code).toBe(0);
  expect(await installed('verify', 'evidence.json').ended).toMatchObject({ code: 0 });
  expect(await packageFiles()).toEqual(files);
}, 600_000);
