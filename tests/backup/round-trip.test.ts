import { readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { loadState } from '@sublet/infra/stack/state';
import { freePort } from '@sublet/infra/system/ports';
import { HOUR_MS } from '@sublet/schemas/durations';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';
import { startReceiver } from '../alerts/receiver.ts';
import { addLease } from '../billing/lease.ts';
import { createClient } from '../support/client.ts';
import { newDataDir, processesOf, start, sublet } from '../support/command.ts';
import { connectDevice } from '../support/device.ts';

const PASSPHRASE = 'correct horse battery stäple';

async function startOn(dataDir, flags = []) {
  const env = { SUBLET_WEBHOOKS_ALLOW_PRIVATE: 'true' };
  const stack = await start(dataDir, [...flags, '--port', String(await freePort())], env);
  const { url, token, mqttUrl } = stack.access;
  const api = createClient(() => url, token);

  async function invoice(id) {
    const headers = { authorization: `Bearer ${token}` };
    const pdf = await fetch(`${url}/api/v1/invoices/${id}/pdf`, { headers });
    expect(pdf.headers.get('content-type')).toBe('application/pdf');
    return { json: await api.get(`/invoices/${id}`), pdf: Buffer.from(await pdf.arrayBuffer()) };
  }
  return { ...stack, api, invoice, config: { deviceMqttUrl: mqttUrl } };
}

/** Like the firmware, it keeps its totals, and takes only a desired state newer than its own. */
function board(enrolled, task, startMs) {
  const held = { version: 0, tasks: [] };
  let connection;
  return {
    held,
    async connect(url) {
      connection = await connectDevice(url, enrolled);
      await connection.listenForDesired((state) => {
        if (state.version > held.version) Object.assign(held, state);
      });
    },
    report: (seq, ticks) =>
      connection.report({
        epoch: 'one',
        seq,
        elapsedMs: seq * HOUR_MS,
        time: startMs + seq * HOUR_MS,
        desiredVersion: held.version,
        tasks: [{ task, tier: 'standard', ticks }],
      }),
    end: () => connection.end(),
  };
}

async function filesIn(dir) {
  const names = (await readdir(dir, { recursive: true })).sort();
  return Promise.all(names.map(async (name) => [name, (await stat(join(dir, name))).mtimeMs]));
}

async function doctor(dataDir) {
  const { code, output } = await sublet(['doctor', '--json', '--data-dir', dataDir]).ended;
  const { checks } = JSON.parse(output);
  return {
    code,
    output,
    ...Object.fromEntries(checks.map(({ check, status }) => [check, status])),
  };
}

test('a backup restored into an empty folder has the same invoices, and devices carry on', async () => {
  const [oldDir, newDir] = [await newDataDir(), await newDataDir()];
  const [file, passphraseFile] = ['backup', 'passphrase'].map((name) =>
    join(dirname(oldDir), name),
  );
  const receiver = await startReceiver();
  onTestFinished(() => receiver.stop());
  const before = await startOn(oldDir, ['--empty']);
  const hook = await before.api.post('/webhooks', {
    url: receiver.url,
    events: ['invoice.voided'],
  });

  const since = '2025-02-01T00:00:00Z';
  const lease = await addLease(before, { tenant: 'acme', since: [since] });
  const enrolled = await before.api.post('/devices', { id: 'board' });
  await before.api.post('/placements', { task: lease.task, device: 'board', since });
  await lease.run(123_456_789, '2025-02-20T00:00:00Z');
  const { id: invoiceId } = await lease.finalise('2025-02');
  const original = await before.invoice(invoiceId);

  const device = board(enrolled, lease.task, Date.parse('2025-03-10T00:00:00Z'));
  await device.connect(before.access.mqttUrl);
  await device.report(1, 1000);

  // As Notepad saves it.
  await writeFile(passphraseFile, `\uFEFF${PASSPHRASE}\r\n`);
  const backUp = ['backup', file, '--data-dir', oldDir];
  expect(await sublet([...backUp, '--passphrase-file', passphraseFile]).ended).toEqual({
    code: 0,
    output: expect.stringContaining("authority's key and all of your data, encrypted"),
  });
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  expect(await readFile(file, 'latin1')).toMatch(/^age-encryption.org\/v1\n-> scrypt/);

  await device.report(2, 2500);
  await before.api.post('/bans', { task: lease.task, reason: 'After the backup' });
  await expect.poll(() => device.held.tasks).toMatchObject([{ banned: true }]);
  await device.end();
  await before.stop();

  const restore = ['restore', file, '--data-dir', newDir, '--last-invoice', '7'];
  const env = { SUBLET_BACKUP_PASSWORD: PASSPHRASE.normalize('NFD') };
  const [restored, whileStopped] = await Promise.all([
    sublet(restore, env).ended,
    sublet(['backup', `${file}-2`, '--data-dir', oldDir]).ended,
  ]);
  expect(restored).toEqual({ code: 0, output: expect.stringContaining('Restored Sublet') });
  expect(whileStopped).toEqual({ code: 0, output: expect.stringContaining('not encrypted') });
  expect([...processesOf(oldDir), ...processesOf(newDir)]).toEqual([]);

  const files = await filesIn(newDir);
  expect(await doctor(newDir)).toMatchObject({ code: 0, keys: 'ok', database: 'skipped' });
  expect(await filesIn(newDir)).toEqual(files);

  const after = await startOn(newDir);
  expect(after.access.mqttUrl).toBe(before.access.mqttUrl);
  expect(after.output()).not.toMatch(/Sign in|demo/);
  expect(await after.invoice(invoiceId)).toEqual(original);

  await after.api.post(`/webhooks/${hook.id}/test`);
  await expect.poll(() => receiver.requests).toHaveLength(1);
  const [{ body, headers }] = receiver.requests;
  expect(new Webhook(hook.secret).verify(body, headers)).toMatchObject({ type: 'test' });

  async function marchTicks() {
    const { lines } = await after.api.get('/tenants/acme/bill?month=2025-03');
    return Number(
      lines.find(({ tier, unit }) => tier === 'standard' && /tick/.test(unit)).quantity,
    );
  }
  expect(await marchTicks()).toBe(1000);
  await device.connect(before.access.mqttUrl);
  await device.report(3, 4000);
  await device.report(2, 2500);
  expect(await marchTicks()).toBe(4000);

  // The restored server knows of no ban, and the device follows it.
  await expect.poll(() => device.held.tasks).toMatchObject([{ banned: false }]);
  await after.api.post('/bans', { task: lease.task, reason: 'After the restore' });
  await expect.poll(() => device.held.tasks).toMatchObject([{ banned: true }]);
  await device.end();

  const next = await after.api.post('/invoices', { tenant: 'acme', month: '2025-03' });
  expect(next.number).toBe('INV-000008');

  const running = await doctor(newDir);
  expect(running).toMatchObject({ code: 0, 'keys-match': 'ok', 'device-port': 'ok', broker: 'ok' });
  const { databasePassword, brokerPassword, token } = await loadState(newDir);
  for (const secret of [databasePassword, brokerPassword, token]) {
    expect(running.output).not.toContain(secret);
  }
}, 600_000);
