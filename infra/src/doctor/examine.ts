import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { pkiFiles } from '@sublet/api/pki/files';
import { openSession } from '@sublet/api/platform/database';
import type pg from 'pg';
import { withoutCredentials } from '../stack/plan.ts';
import { isPortFree } from '../system/ports.ts';
import { handshake, judgeBrokerCertificate, judgeDrops, signIn } from './broker.ts';
import * as database from './database.ts';
import { failed, type Finding, Findings, ok, warning } from './finding.ts';
import { findInstallation, type Installation, processOf } from './installation.ts';
import { checkAuthority, checkKeys, checkPermissions, RESTORE_KEYS } from './keys.ts';
import { checkDisk, checkOpenFiles, checkPrograms } from './machine.ts';
import * as work from './work.ts';

const STOPPED = 'Sublet is stopped. Run this again while it runs';
const NO_KEYS = 'It needs the keys';
const SEE_DATABASE = "Read the database's log.";
const SEE_ACCESS = 'Run this as the user that runs Sublet.';

async function examineKeys(findings: Findings, installation: Installation): Promise<boolean> {
  const dir = installation.config.pkiDir;
  if (installation.isNew && !existsSync(dir)) {
    findings.skip('keys', 'The first start makes them');
    return false;
  }
  const hasKeys = await findings.add('keys', () => checkKeys(dir), RESTORE_KEYS);
  await findings.add('permissions', () => checkPermissions(installation), SEE_ACCESS);
  if (hasKeys) await findings.add('authority', () => checkAuthority(dir), RESTORE_KEYS);
  return hasKeys;
}

/** Gives the number of devices, or 0 if it cannot be told. */
async function examineContent(findings: Findings, client: pg.Client, pkiDir: string | undefined) {
  const add = (name: string, check: typeof database.checkClock) =>
    findings.add(name, () => check(client), SEE_DATABASE);

  await add('database-version', database.checkVersion);
  await add('database-writable', database.checkWritable);
  await add('clock', database.checkClock);
  await add('migrations', database.judgeMigrations);
  // The rest reads tables as this version has them.
  if (findings.list.at(-1)?.status !== 'ok') return 0;

  if (pkiDir) await add('keys-match', () => database.checkKeysMatch(client, pkiDir));
  else findings.skip('keys-match', NO_KEYS);
  if (pkiDir) await add('tenant-secrets', () => database.checkSecretsOpen(client, pkiDir));
  else findings.skip('tenant-secrets', NO_KEYS);
  await add('device-certificates', work.checkDeviceCertificates);
  await add('processes', work.checkProcesses);
  await add('ingest', work.checkIngest);
  await add('jobs', work.checkJobs);
  await add('signatures', work.checkSignatures);
  return work.countDevices(client).catch(() => 0);
}

async function examineDatabase(findings: Findings, installation: Installation, hasKeys: boolean) {
  const { config, ownsDatabase } = installation;
  if (ownsDatabase && !processOf(installation, 'sublet')) {
    findings.skip('database', STOPPED);
    return 0;
  }

  let client: pg.Client | undefined;
  async function connect() {
    client = await openSession(config.databaseUrl, () => undefined);
    await client.query("SET statement_timeout = '20s'");
    return ok(`Signed in at ${withoutCredentials(config.databaseUrl)}`);
  }
  const advice = 'Check DATABASE_URL, and that the server runs and admits this machine.';
  await findings.add('database', connect, ownsDatabase ? 'Read logs/database.log.' : advice);
  if (!client) return 0;
  try {
    return await examineContent(findings, client, hasKeys ? config.pkiDir : undefined);
  } finally {
    await client.end();
  }
}

async function examineStoppedBroker(findings: Findings, { config, devicePort }: Installation) {
  findings.skip('broker', STOPPED);
  const advice = 'End the program that has it: devices have been told this port.';
  if (devicePort !== undefined) {
    const checkPort = async () =>
      (await isPortFree(devicePort))
        ? ok(`Port ${devicePort} is free`)
        : failed(`Port ${devicePort} is in use`, advice);
    await findings.add('device-port', checkPort, advice);
  }
  const { brokerCert } = pkiFiles(config.pkiDir);
  if (!existsSync(brokerCert)) return;
  const checkFile = () =>
    judgeBrokerCertificate(new X509Certificate(readFileSync(brokerCert)), config.deviceMqttUrl);
  await findings.add('broker-certificate', checkFile, 'Delete it, and a start makes another.');
}

async function examineBroker(findings: Findings, installation: Installation, hasKeys: boolean) {
  const { config, ownsBroker } = installation;
  const advice = (settings: string) =>
    ownsBroker ? 'Read logs/broker.log.' : `Check ${settings}, and read the broker's log.`;

  let dropped: number | undefined;
  async function checkSignIn() {
    dropped = await signIn(config);
    return ok(`Signed in at ${withoutCredentials(config.mqttUrl)}`);
  }
  if (await findings.add('broker', checkSignIn, advice('MQTT_URL and its password'))) {
    findings.list.push({ check: 'broker-drops', ...judgeDrops(dropped) });
  }
  if (!hasKeys) {
    findings.skip('device-port', NO_KEYS);
    return;
  }

  let shown: X509Certificate | undefined;
  async function checkHandshake() {
    shown = await handshake(config);
    return ok(`A device can connect at ${withoutCredentials(config.deviceMqttInternalUrl)}`);
  }
  const settings = 'SUBLET_DEVICE_MQTT_URL, and that the broker has the same keys';
  await findings.add('device-port', checkHandshake, advice(settings));
  if (!shown) return;
  const verdict = judgeBrokerCertificate(shown, config.deviceMqttUrl);
  findings.list.push({ check: 'broker-certificate', ...verdict });
}

/** Only reads. A stopped stack is left stopped, and what needs it running is skipped. */
export async function examine(dataDir: string, env: NodeJS.ProcessEnv): Promise<Finding[]> {
  const findings = new Findings();
  // An older one is refused before any command loads.
  findings.list.push({ check: 'node', ...ok(`Node.js ${process.versions.node}`) });

  let found: Installation | undefined;
  async function checkSettings() {
    found = await findInstallation(dataDir, env);
    if (!found.isNew) return ok(found.dataDir ? `Of ${dataDir}` : 'Of the environment');
    return warning(`Sublet has never run in ${dataDir}`, 'Give --data-dir, or start it.');
  }
  await findings.add('settings', checkSettings, 'Put that right: see docs/configuration.md.');
  const installation = found;
  if (!installation) return findings.list;

  await findings.add('programs', () => checkPrograms(installation), 'See docs/running.md.');
  await findings.add('disk', () => checkDisk(installation), SEE_ACCESS);
  const hasKeys = await examineKeys(findings, installation);
  const devices = await examineDatabase(findings, installation, hasKeys);
  if (installation.ownsBroker && !processOf(installation, 'sublet')) {
    await examineStoppedBroker(findings, installation);
  } else {
    await examineBroker(findings, installation, hasKeys);
  }
  await findings.add('open-files', () => checkOpenFiles(installation, devices), SEE_ACCESS);
  return findings.list;
}
