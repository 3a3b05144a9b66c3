import { isIPv6 } from 'node:net';
import { join, resolve } from 'node:path';
import { readConfig } from '@sublet/api/platform/config';
import { StackError } from '../system/errors.ts';
import { freePort, isPortFree, LOOPBACK } from '../system/ports.ts';
import { brokerUrl } from './broker.ts';
import { databaseUrl } from './database.ts';
import type { State } from './state.ts';

const USUAL_HTTP_PORT = 8080;

export interface Settings {
  dataDir: string;
  port?: number;
  devicePort?: number;
  publicHost?: string;
  /** The environment. What it sets for the API wins over what the stack would choose. */
  env: NodeJS.ProcessEnv;
}

export type Plan = Awaited<ReturnType<typeof planStack>>;

/** Settles every port and address, and refuses a bad setting, before anything is started. */
export async function planStack(settings: Settings, state: State) {
  const { dataDir, publicHost, env: given } = settings;
  const everywhere = isIPv6(publicHost ?? '') ? '::' : '0.0.0.0';
  const listenHost = given.SUBLET_LISTEN_HOST || (publicHost ? everywhere : LOOPBACK);
  const ports = await choosePorts(settings, state.ports, listenHost);

  const host = inUrl(publicHost ?? LOOPBACK);
  const localHost = ['0.0.0.0', '::'].includes(listenHost) ? LOOPBACK : inUrl(listenHost);
  const broker = given.MQTT_URL
    ? { MQTT_URL: given.MQTT_URL, SUBLET_DEVICE_MQTT_URL: withoutCredentials(given.MQTT_URL) }
    : {
        MQTT_URL: brokerUrl(ports.services, state.brokerPassword),
        SUBLET_DEVICE_MQTT_URL: `mqtts://${host}:${ports.devices}`,
        SUBLET_DEVICE_MQTT_INTERNAL_URL: `mqtts://${LOOPBACK}:${ports.devices}`,
      };

  const env = {
    ...broker,
    DATABASE_URL: databaseUrl(ports.database, state.databasePassword),
    SUBLET_PUBLIC_URL: `http://${publicHost ? host : localHost}:${ports.http}`,
    ...apiSettings(given),
    SUBLET_PKI_DIR: resolve(given.INIT_CWD ?? '.', given.SUBLET_PKI_DIR || join(dataDir, 'pki')),
    SUBLET_LISTEN_HOST: listenHost,
    SUBLET_PORT: String(ports.http),
  };
  readConfig(env);

  const deviceHostName = new URL(env.SUBLET_DEVICE_MQTT_URL).hostname.replace(/^\[|\]$/g, '');
  return { env, ports, deviceHostName, localUrl: `http://${localHost}:${ports.http}` };
}

function apiSettings(env: NodeJS.ProcessEnv): Record<string, string> {
  const settings: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    if (value && /^(SUBLET_|DATABASE_URL$)/.test(name)) settings[name] = value;
  }
  return settings;
}

async function choosePorts(settings: Settings, kept: State['ports'], listenHost: string) {
  const { port, devicePort = kept.devices } = settings;
  if (port !== undefined && !(await isPortFree(port, listenHost))) {
    throw new StackError(`Port ${port} is already in use. Free it, or give another with --port.`);
  }
  // Devices have been told this port, so it never moves by itself.
  if (devicePort !== undefined && !settings.env.MQTT_URL) {
    if (devicePort === port || !(await isPortFree(devicePort, listenHost))) {
      throw new StackError(
        `Port ${devicePort}, which devices connect to, is already in use. ` +
          'Free it, or move the devices to another with --device-port.',
      );
    }
  }

  async function keptOrFree(preferred: number | undefined, host = LOOPBACK): Promise<number> {
    const usable = preferred !== undefined && preferred !== port && preferred !== devicePort;
    return usable && (await isPortFree(preferred, host)) ? preferred : freePort(host);
  }

  return {
    http: port ?? (await keptOrFree(kept.http ?? USUAL_HTTP_PORT, listenHost)),
    devices: devicePort ?? (await freePort(listenHost)),
    services: await keptOrFree(kept.services),
    database: await keptOrFree(kept.database),
  };
}

function inUrl(host: string): string {
  return isIPv6(host) ? `[${host}]` : host;
}

export function withoutCredentials(url: string): string {
  if (!URL.canParse(url)) return '';
  const { protocol, host } = new URL(url);
  return `${protocol}//${host}`;
}
