import { existsSync } from 'node:fs';
import { type Config, readConfig } from '@sublet/api/platform/config';
import { brokerUrl } from '../stack/broker.ts';
import { databaseUrl } from '../stack/database.ts';
import { pkiDirOf } from '../stack/existing.ts';
import { withoutCredentials } from '../stack/plan.ts';
import { type ProcessRecord, runningIn } from '../stack/process-records.ts';
import { loadState, stateFile } from '../stack/state.ts';
import { readAccess } from '../system/api-client.ts';
import { LOOPBACK } from '../system/ports.ts';

/** Stands for a port that the first start has yet to choose. Nothing connects to it. */
const UNCHOSEN_PORT = 1;

export interface Installation {
  config: Config;
  /** None where the environment names every part, as for `sublet serve`. */
  dataDir: string | undefined;
  /** A data folder that has never been started. */
  isNew: boolean;
  processes: ProcessRecord[];
  ownsDatabase: boolean;
  ownsBroker: boolean;
  devicePort: number | undefined;
}

/** Works out the settings as `sublet start` or `sublet serve` would, without making anything. */
export async function findInstallation(
  dataDir: string,
  env: NodeJS.ProcessEnv,
): Promise<Installation> {
  const hasFolder = existsSync(stateFile(dataDir));
  const usesFolder = hasFolder || !(env.DATABASE_URL && env.MQTT_URL && env.SUBLET_PKI_DIR);
  const { ports, databasePassword, brokerPassword } = await loadState(dataDir);
  const processes = runningIn(dataDir);

  const listener = `mqtts://${LOOPBACK}:${ports.devices ?? UNCHOSEN_PORT}`;
  // Only this file knows the --public-host of the running start.
  const access = await readAccess(dataDir).catch(() => undefined);
  const broker = env.MQTT_URL
    ? { SUBLET_DEVICE_MQTT_URL: withoutCredentials(env.MQTT_URL) }
    : {
        MQTT_URL: brokerUrl(ports.services ?? UNCHOSEN_PORT, brokerPassword),
        SUBLET_DEVICE_MQTT_URL: access?.mqttUrl ?? listener,
        SUBLET_DEVICE_MQTT_INTERNAL_URL: listener,
      };
  const fromFolder = {
    ...broker,
    DATABASE_URL: databaseUrl(ports.database ?? UNCHOSEN_PORT, databasePassword),
  };
  const given = Object.fromEntries(Object.entries(env).filter(([, value]) => value));

  return {
    config: readConfig({
      ...(usesFolder && fromFolder),
      ...given,
      SUBLET_PKI_DIR: pkiDirOf(dataDir, env),
    }),
    dataDir: usesFolder ? dataDir : undefined,
    isNew: usesFolder && !hasFolder,
    processes,
    ownsDatabase: !env.DATABASE_URL,
    ownsBroker: !env.MQTT_URL,
    devicePort: ports.devices,
  };
}

export function processOf({ processes }: Installation, name: string): ProcessRecord | undefined {
  return processes.find((record) => record.name === name);
}
