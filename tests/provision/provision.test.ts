import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readBatch } from '@sublet/infra/provision/batch';
import { startGenerator } from '@sublet/infra/provision/generator';
import { provision } from '@sublet/infra/provision/provision';
import { createApiClient } from '@sublet/infra/system/api-client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { report } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { sublet } from '../support/command.ts';
import { connectDevice } from '../support/device.ts';
import { readNvs } from './nvs.ts';

/** Only written into images. Tests connect to their own broker. */
const BROKER_URL = 'mqtts://fleet.example.com:8883';
const PASSWORD = 'factory floor 7';

let app;
let scratch;
beforeAll(async () => {
  app = await startApp();
  scratch = await mkdtemp(join(tmpdir(), 'sublet-provision-'));
  // The first start installs it.
  (await startGenerator(() => undefined)).stop();
});
afterAll(async () => {
  await app.stop();
  await rm(scratch, { recursive: true });
});

const fileOf = (...path) => readFile(join(scratch, ...path));
const imageOf = async (out, id) => readNvs(await fileOf(out, id, 'identity.bin')).sublet;
const certificatesOf = async (id) => (await app.api.get(`/devices/${id}`)).certificates;

async function reportWith({ device_id: id, ca_cert: ca, cert, key }) {
  const credentials = { ca, cert, key };
  const device = await connectDevice(app.config.deviceMqttUrl, { id, credentials });
  await device.report(report(1, 1000, {}));
  await device.end();
}

async function provisionHere(out, ids, settings = {}) {
  const wifi = { ssid: 'Plant', password: PASSWORD, allowOpen: false };
  const { boards } = await readBatch(Buffer.from(['id', ...ids].join('\n')), {}, wifi);
  return provision(boards, {
    api: createApiClient({ url: app.url(), token: app.token }),
    outDir: join(scratch, out),
    brokerUrl: BROKER_URL,
    identity: { offset: 0x11000, sizeBytes: 0x6000 },
    mayRekey: false,
    say: () => undefined,
    ...settings,
  });
}

test('the command, killed and run again, gives every board one key and an image that connects', async () => {
  const ids = Array.from({ length: 40 }, (_, index) => `aa00000000${10 + index}`);
  const rows = [
    'MAC;Name;Wi-Fi SSID;Wi-Fi password',
    'AA:00:00:00:00:01;Pier;Café Łódź;" a;b#c,d "',
  ];
  const [csv, out] = [join(scratch, 'batch.csv'), join(scratch, 'my boards')];
  await writeFile(csv, [...rows, ...ids].join('\r\n'));
  await app.api.post('/fleets', { id: 'harbour', name: 'Harbour' });
  const launch = () =>
    sublet(
      ['provision', csv, '--out', out, '--fleet', 'harbour', '--wifi-ssid', 'Plant'].concat([
        '--url',
        app.url(),
        '--mqtt-url',
        BROKER_URL,
      ]),
      { SUBLET_TOKEN: app.token, SUBLET_WIFI_PASSWORD: PASSWORD },
    );

  const killed = launch();
  const enrolled = async () => (await app.api.get('/devices?fleet=harbour')).total;
  await expect.poll(enrolled, { interval: 20 }).toBeGreaterThan(0);
  await killed.stop('SIGKILL');
  const { code, output } = await launch().ended;
  expect(output).toContain(`write_flash 0x11000 '${out}/aa0000000001/identity.bin'`);
  expect(code).toBe(0);

  const manifest = String(await fileOf('my boards', 'manifest.json'));
  expect(manifest + output).not.toContain(PASSWORD);
  const { boards } = JSON.parse(manifest);
  expect(boards.map(({ id }) => id)).toEqual(['aa0000000001', ...ids]);
  for (const { id, serial } of boards) {
    expect(await certificatesOf(id)).toMatchObject([{ serial, state: 'valid' }]);
    const { cert, key } = await imageOf('my boards', id);
    expect(new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))).toBe(true);
  }
  await reportWith(await imageOf('my boards', 'aa0000000001'));
  expect(await imageOf('my boards', 'aa0000000001')).toMatchObject({
    broker_url: BROKER_URL,
    wifi_ssid: 'Café Łódź',
    wifi_password: ' a;b#c,d ',
  });
  expect(await imageOf('my boards', ids[0])).toMatchObject({ wifi_password: PASSWORD });
  expect(await fileOf('my boards', ids[0], 'identity.bin')).toHaveLength(0x6000);
  for (const path of await readdir(out, { recursive: true })) {
    expect((await stat(join(out, path))).mode & 0o077, path).toBe(0);
  }
});

test('an answer that is lost costs no key and no second certificate, and none is sent a key', async () => {
  const api = createApiClient({ url: app.url(), token: app.token });
  async function postAndLoseAnswer(path, body) {
    expect(JSON.stringify(body)).not.toContain('PRIVATE');
    await api.post(path, body);
    throw new Error('The line went dead');
  }
  const faulty = provisionHere('lost', ['lost-1'], { api: { ...api, post: postAndLoseAnswer } });
  await expect(faulty).rejects.toThrow(/went dead\nStopped after 0 of 1/);
  expect(existsSync(join(scratch, 'lost', 'manifest.json'))).toBe(false);

  const resumed = await provisionHere('lost', ['lost-1']);
  expect(await certificatesOf('lost-1')).toHaveLength(1);
  await reportWith(await imageOf('lost', 'lost-1'));
  expect((await provisionHere('lost', ['lost-1'])).manifest).toEqual(resumed.manifest);
});

test('a device is re-keyed only when asked, and one in the field only once it is revoked', async () => {
  await provisionHere('first', ['shelf-1', 'field-1']);
  const inField = await imageOf('first', 'field-1');
  await reportWith(inField);
  const batch = ['new-1', 'shelf-1', 'field-1'];
  const mayRekey = true;

  await expect(provisionHere('second', batch)).rejects.toThrow(/row 3: shelf-1 .*--rekey/);
  await expect(provisionHere('second', batch, { mayRekey })).rejects.toThrow(
    /field-1 is in the field/,
  );
  expect((await app.api.send('GET', '/devices/new-1')).status).toBe(404);

  await provisionHere('second', ['shelf-1'], { mayRekey });
  expect(await certificatesOf('shelf-1')).toMatchObject([
    { revokedAt: null },
    { revokedAt: expect.any(String) },
  ]);

  await app.api.post('/devices/field-1/revoke');
  await expect(provisionHere('first', ['field-1'])).rejects.toThrow('no valid certificate');
  await provisionHere('first', ['field-1'], { mayRekey });
  expect((await imageOf('first', 'field-1')).key).not.toBe(inField.key);
});

test('an encrypted image opens with its own key partition, which a second run keeps', async () => {
  const nvsKeys = { offset: 0x17000, sizeBytes: 0x1000 };
  const { manifest } = await provisionHere('sealed', ['sealed-1', 'sealed-2'], { nvsKeys });
  const { flash } = manifest.boards[0];
  expect(flash.map(({ offset }) => offset)).toEqual(['0x11000', '0x17000']);

  const [image, keys] = await Promise.all(flash.map(({ file }) => fileOf('sealed', file)));
  expect(image.includes(PASSWORD)).toBe(false);
  expect(readNvs(image, keys).sublet).toMatchObject({
    device_id: 'sealed-1',
    wifi_password: PASSWORD,
  });
  expect(await fileOf('sealed', 'sealed-2', 'nvs_keys.bin')).not.toEqual(keys);
  const again = await provisionHere('sealed', ['sealed-1', 'sealed-2'], { nvsKeys });
  expect(again.manifest).toEqual(manifest);
});
