import { spawn } from 'node:child_process';
import { pbkdf2Sync, randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { pkiFiles, writeAtomically } from '@sublet/api/pki/files';
import { connectAsync } from 'mqtt';
import { repositoryRoot } from '../system/host.ts';
import { LOOPBACK } from '../system/ports.ts';
import { Service } from './service.ts';

// broker/acl explains this name.
const SERVICE_USER = 'sublet/v1';
const REVOCATION_POLL_MS = 100;

export interface BrokerOptions {
  mosquitto: string;
  dataDir: string;
  pkiDir: string;
  deviceHost: string;
  devicePort: number;
  servicePort: number;
  password: string;
  signal?: AbortSignal;
}

export interface Broker {
  service: Service;
  /** The service listener, with credentials. */
  url: string;
}

export async function startBroker(options: BrokerOptions): Promise<Broker> {
  const { mosquitto, dataDir, servicePort, password } = options;
  const dir = join(dataDir, 'broker');
  await writeConfiguration(dir, options);

  const url = brokerUrl(servicePort, password);
  const revocationList = pkiFiles(options.pkiDir).revocationList;
  const service: Service = new Service({
    name: 'broker',
    dataDir,
    spawn(base) {
      const watch = reloadWhenChanged(revocationList, service);
      const child = spawn(mosquitto, ['-c', 'mosquitto.conf'], { ...base, cwd: dir });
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

/** Rejects, with the reason, unless the broker lets this URL connect. */
export async function probeBroker(url: string): Promise<void> {
  const options = {
    clientId: `sublet:probe:${process.pid}`,
    reconnectPeriod: 0,
    connectTimeout: 10_000,
  };
  const client = await connectAsync(url, options, false);
  await client.endAsync();
}

async function writeConfiguration(dir: string, options: BrokerOptions): Promise<void> {
  const source = (name: string) => readFile(join(repositoryRoot, 'broker', name), 'utf8');
  const values = {
    deviceHost: options.deviceHost,
    devicePort: options.devicePort,
    servicePort: options.servicePort,
    // Relative, so that spaces or other odd characters in the data folder's path do no harm.
    pkiDir: relative(dir, options.pkiDir),
  };
  let configuration = await source('mosquitto.conf');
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
function reloadWhenChanged(path: string, broker: Service): NodeJS.Timeout {
  const version = () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && `${stats.ino}/${stats.mtimeMs}`;
  };
  let loaded = version();

  return setInterval(() => {
    const current = version();
    // Until it is ready Mosquitto has no handler for the signal, and would die of it.
    if (!broker.ready || !current || current === loaded) return;
    loaded = current;
    broker.signal('SIGHUP');
  }, REVOCATION_POLL_MS).unref();
}
