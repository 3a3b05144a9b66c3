import { spawn } from 'node:child_process';
import { pbkdf2Sync, randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { pkiFiles, writeAtomically } from '@sublet/api/pki/files';
import { SERVICE_USER } from '@sublet/api/pki/service-certificate';
import { serviceConnection, type BrokerAddress } from '@sublet/api/platform/broker';
import { connectAsync, type IClientOptions } from 'mqtt';
import { repositoryRoot } from '../system/host.ts';
import { LOOPBACK } from '../system/ports.ts';
import { Service } from './service.ts';

const FILE_POLL_MS = 100;

export interface BrokerOptions {
  mosquitto: string;
  dataDir: string;
  /** Inside `dataDir`, for Mosquitto's own files. */
  folder?: string;
  pkiDir: string;
  deviceHost: string;
  devicePort: number;
  servicePort: number;
  /** For services on other hosts, over TLS, at the same address as the devices' port. */
  remotePort?: number;
  password: string;
  logsToConsole?: boolean;
  signal?: AbortSignal;
}

export interface Broker {
  service: Service;
  /** The service listener, with credentials. */
  url: string;
}

export async function startBroker(options: BrokerOptions): Promise<Broker> {
  const { mosquitto, dataDir, servicePort, password } = options;
  const dir = join(dataDir, options.folder ?? 'broker');
  await writeConfiguration(dir, options);

  const url = brokerUrl(servicePort, password);
  const { revocationList, brokerCert } = pkiFiles(options.pkiDir);
  const service: Service = new Service({
    name: 'broker',
    dataDir,
    spawn(base) {
      const watch = reloadWhenChanged([revocationList, brokerCert], service);
      const stdio = options.logsToConsole ? 'inherit' : base.stdio;
      const child = spawn(mosquitto, ['-c', 'mosquitto.conf'], { ...base, stdio, cwd: dir });
      return child.once('close', () => clearInterval(watch));
    },
    isReady: () =>
      probeBroker(url).then(
        () => true,
        () => false,
      ),
  });
  await service.start(options.signal);
  return { service, url };
}

export function brokerUrl(servicePort: number, password: string): string {
  const credentials = [SERVICE_USER, password].map(encodeURIComponent).join(':');
  return `mqtt://${credentials}@${LOOPBACK}:${servicePort}`;
}

/** Rejects, with the reason, unless the broker lets a service connect. */
export async function probeBroker(address: BrokerAddress): Promise<void> {
  const { tls, ...connection } = serviceConnection(address);
  const options = {
    ...connection,
    ...(tls as IClientOptions | undefined),
    clientId: `sublet:probe:${process.pid}`,
    reconnectPeriod: 0,
    connectTimeout: 10_000,
  };
  const client = await connectAsync(tls ? 'mqtts://' : 'mqtt://', options, false);
  await client.endAsync();
}

async function writeConfiguration(dir: string, options: BrokerOptions): Promise<void> {
  const source = (name: string) => readFile(join(repositoryRoot, 'broker', name), 'utf8');
  const values = {
    deviceHost: options.deviceHost,
    devicePort: options.devicePort,
    servicePort: options.servicePort,
    remotePort: options.remotePort,
    // Relative, so that spaces or other odd characters in the data folder's path do no harm.
    pkiDir: relative(dir, options.pkiDir),
  };
  let configuration = await source('mosquitto.conf');
  if (options.remotePort) configuration += await source('remote-services.conf');
  for (const [name, value] of Object.entries(values)) {
    configuration = configuration.replaceAll(`{{${name}}}`, () => String(value));
  }

  await mkdir(dir, { recursive: true, mode: 0o700 });
  await writeAtomically(join(dir, 'mosquitto.conf'), configuration);
  await writeAtomically(join(dir, 'acl'), await source('acl'));
  await writeAtomically(join(dir, 'passwords'), passwordEntry(options.password));
}

/** What mosquitto_passwd writes, without passing the password on a command line. */
function passwordEntry(password: string): string {
  const iterations = 101;
  const salt = randomBytes(12);
  const hash = pbkdf2Sync(password, salt, iterations, 64, 'sha512');
  return `${SERVICE_USER}:$7$${iterations}$${salt.toString('base64')}$${hash.toString('base64')}\n`;
}

/** Polled, because change notifications do not cross every kind of volume. */
function reloadWhenChanged(paths: string[], broker: Service): NodeJS.Timeout {
  const version = () => {
    const files = paths.map((path) => statSync(path, { throwIfNoEntry: false }));
    if (files.includes(undefined)) return undefined;
    return files.map((stats) => `${stats?.ino}/${stats?.mtimeMs}`).join();
  };
  let loaded = version();

  return setInterval(() => {
    const current = version();
    // Until it is ready Mosquitto has no handler for the signal, and would die of it.
    if (!broker.ready || !current || current === loaded) return;
    loaded = current;
    broker.signal('SIGHUP');
  }, FILE_POLL_MS).unref();
}
