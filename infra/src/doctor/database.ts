import { readFileSync } from 'node:fs';
import { pkiFiles } from '@sublet/api/pki/files';
import { loadSecrets } from '@sublet/api/pki/secrets';
import { migrationNames } from '@sublet/api/platform/migrate';
import { decryptValue } from '@sublet/api/secrets/encryption';
import type pg from 'pg';
import { OLDEST_VERSION } from '../stack/cluster.ts';
import { isFromAuthority, newestCertificate } from '../stack/key-match.ts';
import { failed, ok, skipped, type Verdict, warning } from './finding.ts';
import { RESTORE_KEYS } from './keys.ts';

const NOTABLE_SKEW_SECONDS = 2;
/** Past this, a device's own time is no longer believed. */
const HARMFUL_SKEW_SECONDS = 300;

export async function oneRow<Row extends pg.QueryResultRow>(client: pg.Client, query: string) {
  const [row] = (await client.query<Row>(query)).rows;
  if (!row) throw new Error('The database gave no answer');
  return row;
}

export async function checkVersion(client: pg.Client): Promise<Verdict> {
  const { major, timescale } = await oneRow<{ major: number; timescale: string | null }>(
    client,
    `SELECT current_setting('server_version_num')::int / 10000 AS major, (
      SELECT format('%s (%s edition)', extversion, current_setting('timescaledb.license', true))
      FROM pg_extension WHERE extname = 'timescaledb'
    ) AS timescale`,
  );
  if (major < OLDEST_VERSION) {
    return failed(`PostgreSQL ${major}`, `Upgrade to PostgreSQL ${OLDEST_VERSION} or later.`);
  }
  return ok(`PostgreSQL ${major}, with ${timescale ? `TimescaleDB ${timescale}` : 'plain tables'}`);
}

export async function checkWritable(client: pg.Client): Promise<Verdict> {
  const state = await oneRow<{ standby: boolean; readOnly: boolean; mayCreate: boolean | null }>(
    client,
    `SELECT pg_is_in_recovery() AS standby,
      current_setting('transaction_read_only') = 'on' AS "readOnly",
      has_schema_privilege(current_schema(), 'CREATE') AS "mayCreate"`,
  );
  if (state.standby) return failed('It is a standby', 'Point DATABASE_URL at the primary.');
  if (state.readOnly) {
    return failed('It is read-only', 'Check its disk, and default_transaction_read_only.');
  }
  if (!state.mayCreate) {
    return failed('The user may not create tables', 'Make it the owner of the database.');
  }
  return ok('It allows writes');
}

export function judgeSkew(skewSeconds: number): Verdict {
  const apartSeconds = Math.abs(skewSeconds);
  const detail = `The database's clock and this machine's are ${apartSeconds.toFixed(1)} s apart`;
  if (apartSeconds < NOTABLE_SKEW_SECONDS) return ok(detail);
  const verdict = apartSeconds < HARMFUL_SKEW_SECONDS ? warning : failed;
  return verdict(detail, 'Run NTP on both machines.');
}

export async function checkClock(client: pg.Client): Promise<Verdict> {
  const askedMs = Date.now();
  const { now } = await oneRow<{ now: Date }>(client, 'SELECT clock_timestamp() AS now');
  // Any moment of the round trip is a right answer.
  const nearestMs = Math.min(Math.max(now.getTime(), askedMs), Date.now());
  return judgeSkew((now.getTime() - nearestMs) / 1000);
}

async function appliedMigrations(client: pg.Client): Promise<string[]> {
  const table = await client.query("SELECT WHERE to_regclass('kysely_migration') IS NOT NULL");
  if (table.rowCount === 0) return [];
  const { rows } = await client.query<{ name: string }>('SELECT name FROM kysely_migration');
  return rows.map(({ name }) => name);
}

export async function judgeMigrations(client: pg.Client): Promise<Verdict> {
  const [known, applied] = [await migrationNames(), await appliedMigrations(client)];
  const unknown = applied.find((name) => !known.includes(name));
  if (unknown) return failed(`A newer Sublet applied ${unknown}`, 'Upgrade this one.');
  if (applied.length === known.length) return ok(`All ${known.length} are applied`);
  const detail = `${known.length - applied.length} of ${known.length} are not applied yet`;
  return warning(detail, 'The next start applies them. Back up first: see docs/upgrading.md.');
}

export async function checkSecretsOpen(client: pg.Client, pkiDir: string): Promise<Verdict> {
  const { rows } = await client.query<Parameters<typeof decryptValue>[1]>(
    'SELECT task_id, name, use, encrypted FROM task_secrets ORDER BY task_id',
  );
  if (rows.length === 0) return skipped('No secret is stored yet');

  const secrets = await loadSecrets(pkiDir);
  const lost = rows.filter((row) => decryptValue(secrets, row) === undefined);
  const [first] = lost;
  if (!first) return ok("secrets.key opens all of the tenants' secrets");
  return failed(
    `secrets.key does not open ${lost.length} of the tenants' ${rows.length} secrets, ` +
      `such as "${first.name}" of the task "${first.task_id}"`,
    'Put back the old secrets.key, or have the tenants set those secrets again.',
  );
}

export async function checkKeysMatch(client: pg.Client, pkiDir: string): Promise<Verdict> {
  const certificate = await newestCertificate(client);
  if (!certificate) return skipped('No device is enrolled yet');
  if (!isFromAuthority(certificate, readFileSync(pkiFiles(pkiDir).caCert))) {
    return failed("Another authority signed the devices' certificates", RESTORE_KEYS);
  }

  const { rows } = await client.query<{ sealed: Buffer }>(`
    SELECT sealed_password AS sealed FROM connection_changes
    WHERE sealed_password IS NOT NULL AND state = 'pending' LIMIT 100`);
  const secrets = await loadSecrets(pkiDir);
  if (rows.some(({ sealed }) => secrets.open(sealed) === undefined)) {
    const advice = 'Put back the old secrets.key, or enter those Wi-Fi changes again.';
    return failed('secrets.key does not open the Wi-Fi passwords that wait for devices', advice);
  }
  return ok("The authority signed the devices' certificates");
}
