import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findPrograms } from '@sublet/infra/programs/programs';
import { freePort, LOOPBACK } from '@sublet/infra/system/ports';
import { TOPIC_ROOT } from '@sublet/schemas/mqtt/topics';
import mqtt from 'mqtt';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { eventually, startRig } from '../firmware/fixture.ts';
import { assemble } from '../firmware/sandbox-modules.ts';
import { createClient } from '../support/client.ts';
import { sublet } from '../support/command.ts';

const SHOWN_BYTES = 4;

/** Logs the first bytes of the secret `token`, which tell the values apart and give none away. */
const reader = assemble(`(module
  (import "sublet" "secret_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "sublet" "log" (func $log (param i32 i32)))
  (import "sublet" "sleep_ms" (func $sleep_ms (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "tokennone")
  (func (export "run")
    (loop
      (call $log
        (select (i32.const 16) (i32.const 5)
          (i32.gt_s (call $read (i32.const 0) (i32.const 5) (i32.const 16) (i32.const 64)) (i32.const 0)))
        (i32.const ${SHOWN_BYTES}))
      (call $sleep_ms (i32.const 200))
      (br 0))))`);

let rig;
beforeAll(async () => {
  rig = await startRig({ reader: { wasm: reader } });
});
afterAll(() => rig?.stop());

/** As it is, in hex, and in base64 at each of the three alignments. */
function spellingsOf(value) {
  const bytes = Buffer.from(value);
  const hex = bytes.toString('hex');
  const base64 = [0, 1, 2].map((skipped) =>
    bytes.subarray(skipped).toString('base64').slice(0, -4),
  );
  // A dump writes binary columns in hex, whatever they hold.
  const dumped = base64.map((text) => Buffer.from(text).toString('hex'));
  return [value, hex, hex.toUpperCase(), ...base64, ...dumped];
}

async function contentsOf(dir) {
  const entries = await readdir(dir, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  const read = (file) => readFile(join(file.parentPath, file.name), 'latin1').catch(() => '');
  return (await Promise.all(files.map(read))).join('\n');
}

/** The API as a process of its own, so that all that it prints can be searched. */
async function serveAtDebug(app) {
  await app.stopApi();
  const port = String(await freePort());
  const server = sublet(['serve'], { ...app.env, SUBLET_PORT: port, SUBLET_LOG_LEVEL: 'debug' });
  const url = `http://${LOOPBACK}:${port}`;
  await eventually(async () => expect((await fetch(`${url}/readyz`)).ok).toBe(true));
  return { server, client: createClient(() => url, app.token) };
}

test('a program reads its secret, follows a change and loses it, and the value is nowhere else', async () => {
  const { app } = rig;
  const device = await rig.addDevice('vault', ['reader']);
  const { server, client } = await serveAtDebug(app);
  onTestFinished(async () => {
    await server.stop();
    await app.startApi();
  });

  const messages = [];
  const listener = await mqtt.connectAsync(app.env.MQTT_URL);
  onTestFinished(() => listener.endAsync());
  listener.on('message', (_topic, payload) => messages.push(payload.toString('latin1')));
  await listener.subscribeAsync(`${TOPIC_ROOT}/#`, { qos: 1 });

  const answers = [];
  async function call(status, method, path, body?) {
    const answer = await client.send(method, path, body);
    answers.push(JSON.stringify(answer.body));
    expect(answer.status, answers.at(-1)).toBe(status);
    return answer.body;
  }
  const path = '/tasks/reader/secrets/token';
  const reads = (text) => eventually(() => expect(device.logOf('reader').at(-1)).toBe(text));
  const values = ['one-', 'two-'].map((start) => start + randomBytes(18).toString('base64url'));

  await reads('none');
  for (const value of values) {
    await call(200, 'PUT', path, { use: 'read', value });
    await reads(value.slice(0, SHOWN_BYTES));
    await call(422, 'PUT', path, { use: 'read', value, encoding: 'hex' });
    await call(422, 'PUT', path, { use: 'sign', value });
    await call(422, 'PUT', path, { use: value, value: [value] });
  }
  await eventually(async () => {
    const { items, devices } = await call(200, 'GET', '/tasks/reader/secrets');
    expect([items[0].confirmedCount, devices.pending]).toEqual([1, 0]);
  });
  for (const part of ['desired', 'state', 'timeline']) {
    await call(200, 'GET', `/devices/vault/${part}`);
  }
  await call(200, 'GET', '/audit');

  const pgDump = (await findPrograms())('pg_dump');
  const dump = await promisify(execFile)(pgDump, [app.env.DATABASE_URL], { maxBuffer: 2 ** 28 });
  const sealed = messages.map((text) => /"secrets":"([^"]+)"/.exec(text)?.[1]).findLast(Boolean);
  const flash = await contentsOf(device.dir);
  // Each of these must be seen to hold the secret's traces, or finding nothing would prove nothing.
  expect(flash).toContain(sealed);
  expect(dump.stdout).toContain(Buffer.from(sealed, 'base64').toString('hex'));
  expect(server.output()).toContain('/secrets/{name}');
  expect(server.output()).toContain('"level":"debug"');

  await call(200, 'POST', '/placements/bulk', {
    action: 'remove',
    task: 'reader',
    devices: { ids: ['vault'] },
  });
  await eventually(async () => expect(await contentsOf(device.dir)).not.toContain(sealed));
  await call(204, 'DELETE', path);
  await call(201, 'POST', '/placements', { task: 'reader', device: 'vault' });
  await reads('none');
  expect([device.boots, device.failures]).toEqual([['power_on'], []]);

  const places = {
    log: server.output(),
    answers: answers.join('\n'),
    dump: dump.stdout,
    messages: messages.join('\n'),
    flash,
    console: JSON.stringify(device.lines),
  };
  const spellings = values.flatMap(spellingsOf);
  const leaks = Object.entries(places).filter(([, text]) =>
    spellings.some((each) => text.includes(each)),
  );
  expect(leaks.map(([place]) => place)).toEqual([]);
});
