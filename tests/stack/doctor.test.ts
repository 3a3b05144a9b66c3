import { existsSync } from 'node:fs';
import { chmod, cp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { loadSecrets } from '@sublet/api/pki/secrets';
import { ensurePki } from '@sublet/api/pki/setup';
import { judgeDrops } from '@sublet/infra/doctor/broker';
import { judgeSkew } from '@sublet/infra/doctor/database';
import { examine } from '@sublet/infra/doctor/examine';
import { judgeExpiry } from '@sublet/infra/doctor/keys';
import { judgeDisk, judgeOpenFiles } from '@sublet/infra/doctor/machine';
import { queryOnce } from '@sublet/infra/stack/database';
import { freePort } from '@sublet/infra/system/ports';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { addTasks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { newDataDir, sublet } from '../support/command.ts';

let app;
beforeAll(async () => {
  app = await startApp();
  await app.api.post('/devices', { id: 'a' });
  await addTasks(app, 'air');
  await app.api.put('/tasks/air/secrets/token', { use: 'read', value: 'a token' });
  const sealed_password = (await loadSecrets(app.config.pkiDir)).seal('12345678');
  const change = { device_id: 'a', setting: 'wifi', value: 'a', state: 'pending', sealed_password };
  await app.db
    .insertInto('connection_changes')
    .values({ ...change, requested_at: new Date() })
    .execute();
});
afterAll(() => app.stop());

/** The status of each check that found something. */
async function faults(env = {}) {
  const findings = await examine(await newDataDir(), { ...app.env, ...env });
  const found = findings.filter(({ status }) => ['warning', 'failed'].includes(status));
  for (const { advice } of found) expect(advice).toMatch(/\w/);
  return Object.fromEntries(found.map(({ check, status }) => [check, status]));
}

const execute = (statement) => queryOnce(app.env.DATABASE_URL, statement);

async function copyOfKeys() {
  const dir = await newDataDir();
  await cp(app.env.SUBLET_PKI_DIR, dir, { recursive: true });
  return dir;
}

test('finds nothing wrong with a sound installation', async () => {
  await expect.poll(faults).toEqual({});
});

test("finds keys that are open to others, missing, or not the database's", async () => {
  const dir = await copyOfKeys();
  await chmod(join(dir, 'ca.key'), 0o644);
  await writeFile(join(dir, 'secrets.key'), 'ab'.repeat(32));
  expect(await faults({ SUBLET_PKI_DIR: dir })).toMatchObject({
    permissions: 'warning',
    'keys-match': 'failed',
    'tenant-secrets': 'failed',
  });

  await rm(join(dir, 'secrets.key'));
  expect(await faults({ SUBLET_PKI_DIR: dir })).toMatchObject({ keys: 'failed' });
  expect(existsSync(join(dir, 'secrets.key'))).toBe(false);

  const strangers = await newDataDir();
  await ensurePki(strangers, []);
  expect(await faults({ SUBLET_PKI_DIR: strangers })).toMatchObject({
    'keys-match': 'failed',
    'device-port': 'failed',
  });
});

test("finds a read-only database, and a name that the broker's certificate lacks", async () => {
  const options = encodeURIComponent('-c default_transaction_read_only=on');
  const env = {
    DATABASE_URL: `${app.env.DATABASE_URL}?options=${options}`,
    SUBLET_DEVICE_MQTT_URL: 'mqtts://fleet.example.com:8883',
    SUBLET_DEVICE_MQTT_INTERNAL_URL: app.env.SUBLET_DEVICE_MQTT_URL,
  };
  expect(await faults(env)).toMatchObject({
    'database-writable': 'failed',
    'broker-certificate': 'failed',
  });
});

test('exits with 1 when it cannot sign in, and prints no password', async () => {
  const dataDir = await newDataDir();
  const { code, output } = await sublet(['doctor', '--data-dir', dataDir], {
    ...app.env,
    DATABASE_URL: `postgres://user:hunter2@127.0.0.1:${await freePort()}/sublet`,
    MQTT_URL: app.env.MQTT_URL.replace(/:[^:@]+@/, ':hunter2@'),
  }).ended;
  expect(code).toBe(1);
  expect(output).toMatch(/FAIL +database +.*ECONNREFUSED.*\n +Check DATABASE_URL/);
  expect(output).toMatch(/FAIL +broker +.*Not authorized/);
  expect(output).not.toContain('hunter2');
  expect(existsSync(dataDir)).toBe(false);
  expect(await faults({ SUBLET_LOG_LEVEL: 'loud' })).toEqual({ settings: 'failed' });
});

test('finds work that is not being done, and a database of a newer version', async () => {
  await app.stopApi();
  onTestFinished(() => app.startApi());
  await execute(`
    DELETE FROM processes;
    INSERT INTO processes (id, host, roles, started_at, ingest_lag_seconds)
    VALUES (gen_random_uuid(), 'host', '{ingest}', now(), 600);
    SELECT graphile_worker.add_job('doomed', max_attempts => 1);
    UPDATE graphile_worker._private_jobs SET attempts = max_attempts;
    INSERT INTO signed_inbox (kind, device_id, received_at, body)
    VALUES ('receipts', 'gone', now() - interval '1 hour', '{"receipts": []}');
    UPDATE device_certificates SET expires_at = now() + interval '1 day'`);
  expect(await faults()).toEqual({
    processes: 'warning',
    ingest: 'warning',
    jobs: 'warning',
    signatures: 'warning',
    'device-certificates': 'warning',
  });

  await execute("INSERT INTO kysely_migration VALUES ('9999-next', '')");
  expect(await faults()).toEqual({ migrations: 'failed' });
  await execute("DELETE FROM kysely_migration WHERE name = '9999-next'");
});

test('judges figures by their thresholds', () => {
  const statuses = (verdicts) => verdicts.map(({ status }) => status).join();
  const worsening = 'ok,warning,failed';
  const certificate = { validFrom: '2025-01-01', validTo: '2025-12-31' };
  const on = (day) => judgeExpiry(certificate, { warnDays: 30, advice: '', now: new Date(day) });

  expect(statuses([6e9, 4e9, 4e8].map((free) => judgeDisk('/', free, 5e10)))).toBe(worsening);
  expect(statuses([11_000, 10_999, 1024].map((n) => judgeOpenFiles(n, 10_000)))).toBe(worsening);
  expect(statuses([1, -3, 301].map(judgeSkew))).toBe(worsening);
  expect(statuses(['2025-11-30', '2025-12-02', '2026-01-01'].map(on))).toBe(worsening);
  expect(statuses([0, 1, undefined].map(judgeDrops))).toBe('ok,warning,skipped');
});
