import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ensureBrokerCertificate } from '@sublet/api/pki/broker-certificate';
import { pkiFiles, writeAtomically } from '@sublet/api/pki/files';
import { loadIssuer } from '@sublet/api/pki/issuer';
import type { Running } from '@sublet/api/platform/services';
import { findPrograms } from '../programs/programs.ts';
import { startBroker } from '../stack/broker.ts';
import { claimDataDir } from '../stack/data-dir.ts';
import { keepBrokerCertificateFresh, REAL_CLOCK, type Clock } from '../stack/renewal.ts';
import { StackError } from '../system/errors.ts';
import { freePort, isPortFree } from '../system/ports.ts';
import { followRevocationList } from './follow-list.ts';
import { requireKeys } from './keys.ts';

const PATIENCE_WITH_SAVED_LIST_MS = 3000;
const LOOK_EVERY_MS = 50;

export interface SupervisorOptions {
  dataDir: string;
  pkiDir: string;
  databaseUrl: string;
  password: string;
  listenHost: string;
  devicePort: number;
  servicePort: number;
  /** What devices and services call the broker. */
  names: string[];
  report: (line: string) => void;
  signal?: AbortSignal;
  clock?: Clock;
}

interface Part {
  stop(): void | Promise<void>;
}

/** Mosquitto on a host of its own: it shares the database and the authority with the API, no more. */
export async function superviseBroker(options: SupervisorOptions): Promise<Running> {
  const parts: Part[] = [];
  async function stop(): Promise<void> {
    for (const part of parts.splice(0)) await part.stop();
  }

  try {
    await startParts(options, (part) => void parts.unshift(part));
    return { stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function startParts(options: SupervisorOptions, adopt: (part: Part) => void) {
  const { dataDir, pkiDir, listenHost, names, report, signal, clock } = options;
  requireKeys([pkiFiles(pkiDir).caCert, pkiFiles(pkiDir).caKey]);
  adopt(await claimDataDir(dataDir, report));
  await checkPorts(options);
  const programs = await findPrograms({ report, signal });

  const tlsDir = join(dataDir, 'tls');
  await prepareCertificates(tlsDir, options);
  const renewal = { authorityDir: pkiDir, certificateDir: tlsDir, hostNames: names };
  adopt(keepBrokerCertificateFresh({ ...renewal, report, clock }));

  const listPath = pkiFiles(tlsDir).revocationList;
  const list = followRevocationList(options.databaseUrl, listPath, report);
  adopt(list);
  await untilListIsUsable(list.hasFetched, existsSync(listPath), options);

  const { service } = await startBroker({
    mosquitto: programs('mosquitto'),
    dataDir,
    folder: 'mosquitto',
    pkiDir: tlsDir,
    // With no address, Mosquitto listens on all of them, IPv4 and IPv6.
    deviceHost: listenHost === '::' ? '' : listenHost,
    devicePort: options.devicePort,
    remotePort: options.servicePort,
    servicePort: await freePort(),
    password: options.password,
    logsToConsole: true,
    signal,
  });
  adopt(service);
  service.keepAlive(() => report('Mosquitto is not running; starting it again'));
}

async function checkPorts({ devicePort, servicePort, listenHost }: SupervisorOptions) {
  if (devicePort === servicePort) {
    throw new StackError('--device-port and --service-port must differ.');
  }
  for (const port of [devicePort, servicePort]) {
    if (!(await isPortFree(port, listenHost === '::' ? '0.0.0.0' : listenHost))) {
      throw new StackError(`Port ${port} is already in use.`);
    }
  }
}

async function prepareCertificates(tlsDir: string, options: SupervisorOptions): Promise<void> {
  const { pkiDir, dataDir, names, clock = REAL_CLOCK } = options;
  const issuer = loadIssuer(pkiDir);
  const { caCert } = pkiFiles(tlsDir);
  if (existsSync(caCert) && (await readFile(caCert, 'utf8')) !== issuer.certPem) {
    throw new StackError(
      `${dataDir} belongs to another certificate authority than the one in ${pkiDir}. ` +
        'Give the right keys, or an empty --data-dir.',
    );
  }
  await mkdir(tlsDir, { recursive: true, mode: 0o700 });
  await writeAtomically(caCert, issuer.certPem);
  await ensureBrokerCertificate(tlsDir, issuer, names, clock.now());
}

/** Without a list, revoked devices would get in. With a saved one, reports can queue in an outage. */
async function untilListIsUsable(
  hasFetched: () => boolean,
  hasSavedList: boolean,
  { report, signal }: SupervisorOptions,
): Promise<void> {
  if (!hasSavedList) report('Waiting for a jobs process to store the first revocation list');
  const deadlineMs = hasSavedList ? Date.now() + PATIENCE_WITH_SAVED_LIST_MS : Infinity;
  while (!hasFetched() && Date.now() < deadlineMs) {
    await sleep(LOOK_EVERY_MS, undefined, { signal });
  }
  if (!hasFetched()) report('Starting with the revocation list that was last saved');
}
