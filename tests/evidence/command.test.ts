// What `sublet verify` makes of its files and options. The checks have tests of their own.
import { X509Certificate } from 'node:crypto';
import { mkdtemp, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { asFingerprint, fingerprintOfFile } from '@sublet/infra/verify/authority';
import { readEvidence } from '@sublet/infra/verify/read';
import { DAY_MS } from '@sublet/schemas/durations';
import { MAX_EVIDENCE_BYTES } from '@sublet/schemas/evidence';
import { addMonths, monthOf, startOfMonth } from '@sublet/schemas/months';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { enrol } from '../fleet/helpers.ts';
import { startApp } from '../support/app.ts';
import { sublet } from '../support/command.ts';
import { connectDevice } from '../support/device.ts';
import { untilChecked, withReceipts } from '../support/receipts.ts';

let dir;
let clean;
let caPem;
let fingerprint;
let saved = 0;

/** Three quarters of its ticks have a receipt. */
async function downloadEvidence(app) {
  const month = addMonths(monthOf(new Date()), -1);
  const since = startOfMonth(month);
  await app.api.post('/tenants', { id: 'acme', name: 'Ærø Målinger', currency: 'EUR' });
  await app.api.post('/tasks', { id: 'air', tenant: 'acme', tier: 'standard' });
  const device = await enrol(app, { id: 'roof' });
  await app.api.post('/placements', { task: 'air', device: 'roof', since });
  caPem = device.credentials.ca;

  const onDay = (day, ticks) => ({
    epoch: 'e1',
    seq: day,
    elapsedMs: day * DAY_MS,
    time: since.getTime() + day * DAY_MS,
    tasks: [{ task: 'air', tier: 'standard', ticks }],
  });
  const connection = await connectDevice(app.config.deviceMqttUrl, device);
  await connection.report(withReceipts(device, onDay(1, 30_000_000)));
  await connection.report(onDay(2, 40_000_000));
  await connection.end();
  await untilChecked(app.db);

  const { id } = await app.api.post('/invoices', { tenant: 'acme', month });
  const headers = { Authorization: `Bearer ${app.token}` };
  return (await fetch(`${app.url()}/api/v1/invoices/${id}/evidence`, { headers })).text();
}

// The server is gone before the first test, so each shows that the command needs none.
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'sublet-verify-'));
  const app = await startApp();
  clean = await downloadEvidence(app).finally(() => app.stop());
  fingerprint = new X509Certificate(caPem).fingerprint256;
});
afterAll(() => rm(dir, { recursive: true }));

async function save(content) {
  const file = join(dir, `file ${++saved}.json`);
  await writeFile(file, content);
  return file;
}

function edited(change) {
  const evidence = JSON.parse(clean);
  change(evidence);
  return JSON.stringify(evidence);
}

const verify = (...args) => sublet(['verify', ...args], { INIT_CWD: dir }).ended;
const utf16 = (text) => Buffer.from(text, 'utf16le');

test('it says what is proven and what is not, and unproven ticks are no failure', async () => {
  await writeFile(join(dir, 'ca.crt'), caPem);
  const demands = ['--authority', 'ca.crt', '--require-proven', '75'];
  const { code, output } = await verify(await save(clean), ...demands);

  expect(output).toContain('To Ærø Målinger, with 1 receipt for usage on 1 device');
  expect(output).toContain('75.00% of the billed ticks are proven.');
  expect(output).toContain("after the device's last receipt: 10,000,000 ticks\n      on roof");
  expect(output).toContain(`Authority ${fingerprint}`);
  expect(output).toContain('INV-000001 passes every check.');
  expect(code).toBe(0);
});

test('it fails when less is proven than is required', async () => {
  const { code, output } = await verify(await save(clean), '--require-proven', '75.01%');
  expect(output).toContain('FAILS: less than 75.01% is proven');
  expect(code).toBe(1);
});

test('it fails for another authority than the pinned one', async () => {
  const { code, output } = await verify(await save(clean), '--json', '--authority', '0'.repeat(64));
  expect(JSON.parse(output)).toMatchObject({
    holds: false,
    invoices: [{ authority: fingerprint, failures: [{ check: 'authority' }] }],
  });
  expect(code).toBe(1);
});

test.each([[[]], [['--json']]])('text in a file cannot steer the terminal: %j', async (flags) => {
  const name = '\x1b[2J\x9b2J\u202e\r\nINV-000001 passes every check.';
  const renamed = await save(edited((evidence) => (evidence.invoice.buyer.name = name)));
  const unreadable = await save(edited((evidence) => (evidence[name] = 1)));
  const { code, output } = await verify(renamed, unreadable, ...flags);

  expect(output).toContain('\\u009b2J\\u202e');
  expect(output.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  expect(output).not.toMatch(/^INV-000001 passes/m);
  expect(code).toBe(2);
});

test.each([
  [['--require-proven', '101'], 'from 0 to 100'],
  [['--authority', 'AB:CD'], 'fingerprint of 64 hex digits'],
])('a wrong option is not taken for a bad invoice: %j', async (options, message) => {
  const { code, output } = await verify(await save(clean), ...options);
  expect(output).toContain(message);
  expect(code).toBe(2);
});

test.each([
  ['with a byte order mark', () => `\ufeff${clean}`],
  ['in UTF-16', () => utf16(`\ufeff${clean}`)],
  ['in big-endian UTF-16', () => utf16(`\ufeff${clean}`).swap16()],
  ['in UTF-16 with no mark', () => utf16(clean)],
  ['indented, with CRLF', () => JSON.stringify(JSON.parse(clean), null, 4).replace(/\n/g, '\r\n')],
  ['with gzip', () => gzipSync(clean)],
])('a file saved %s reads like a clean one', async (_, content) => {
  expect(await readEvidence(await save(content()))).toEqual(JSON.parse(clean));
});

test.each([
  ['empty', () => '\n', /is empty/],
  ['cut short', () => clean.slice(0, 2000), /cut short/],
  ['a cut gzip', () => gzipSync(clean).subarray(0, 500), /cut short/],
  ['the PDF', () => '%PDF-1.3\n', /is a PDF/],
  ['other JSON', () => '{"name":"sublet"}', /not .*evidence/],
  ['newer', () => edited((evidence) => (evidence.format = 'sublet evidence 2')), /newer/],
  ['in Latin-1', () => Buffer.from(clean, 'latin1'), /UTF-8 or UTF-16/],
])('a file that is %s is refused with the cause', async (_, content, cause) => {
  const file = await save(content());
  const { message } = await readEvidence(file).catch((error) => error);
  expect(message).toContain(file);
  expect(message).toMatch(cause);
});

test('a missing file, a folder and a file over the limit are refused', async () => {
  const huge = await save('');
  await truncate(huge, MAX_EVIDENCE_BYTES + 1);
  await expect(readEvidence(huge)).rejects.toThrow('over the limit of 500 MB');
  await expect(readEvidence(join(dir, 'absent'))).rejects.toThrow('no such file');
  await expect(readEvidence(dir)).rejects.toThrow('not a file');
});

test('an authority is given as people have it', async () => {
  const bare = fingerprint.replaceAll(':', '').toLowerCase();
  for (const text of [fingerprint, bare, `sha256 Fingerprint=${fingerprint}\n`]) {
    expect(asFingerprint(text)).toBe(fingerprint);
  }
  for (const content of [new X509Certificate(caPem).raw, utf16(`\ufeff${caPem}`)]) {
    expect(await fingerprintOfFile(await save(content))).toBe(fingerprint);
  }
  await expect(fingerprintOfFile(await save('hello'))).rejects.toThrow('not a certificate');
});
