import { readConfig } from '@sublet/api/platform/config';
import { findPrograms, type Programs } from '../programs/programs.ts';
import type { Progress } from '../programs/unpack.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { LOOPBACK } from '../system/ports.ts';
import { probeBroker, startBroker } from './broker.ts';
import { linkTools } from './data-dir.ts';
import { queryOnce, startDatabase } from './database.ts';
import { withoutCredentials, type Plan, type Settings } from './plan.ts';
import type { Service } from './service.ts';
import type { State } from './state.ts';

type Options = Settings & Progress;

/** Starts the database and the broker, or checks the ones that the environment names. */
export async function startBackends(
  options: Options,
  plan: Plan,
  state: State,
  started: (service: Service) => void,
): Promise<void> {
  const { dataDir, env, report, signal } = options;
  if (env.DATABASE_URL) {
    await checkReachable('DATABASE_URL', env.DATABASE_URL, (url) => queryOnce(url, 'SELECT'));
  }
  if (env.MQTT_URL) {
    await checkReachable('MQTT_URL', env.MQTT_URL, () => probeBroker(readConfig(plan.env)));
  }

  if (!env.DATABASE_URL || !env.MQTT_URL) {
    const programs = await findPrograms(options);
    await linkTools(dataDir, programs);

    if (!env.DATABASE_URL) {
      report?.('Starting the database');
      const [port, password] = [plan.ports.database, state.databasePassword];
      started((await startDatabase({ programs, dataDir, port, password, signal })).service);
    }
    if (!env.MQTT_URL) {
      report?.('Starting the broker');
      started(await startOwnBroker(options, plan, state, programs));
    }
  }

  const timescale = "SELECT FROM pg_available_extensions WHERE name = 'timescaledb'";
  if ((await queryOnce(plan.env.DATABASE_URL, timescale)).rowCount === 0) {
    report?.('This PostgreSQL has no TimescaleDB, so Sublet uses ordinary tables.');
  }
}

async function startOwnBroker(options: Options, plan: Plan, state: State, programs: Programs) {
  const broker = await startBroker({
    mosquitto: programs('mosquitto'),
    dataDir: options.dataDir,
    pkiDir: plan.env.SUBLET_PKI_DIR,
    // With no address, Mosquitto listens on all of them, IPv4 and IPv6.
    deviceHost: options.publicHost ? '' : LOOPBACK,
    devicePort: plan.ports.devices,
    servicePort: plan.ports.services,
    password: state.brokerPassword,
    signal: options.signal,
  });
  return broker.service;
}

async function checkReachable(name: string, url: string, probe: (url: string) => Promise<unknown>) {
  try {
    await probe(url);
  } catch (error) {
    const address = withoutCredentials(url);
    throw new StackError(`${name}: cannot connect to ${address}: ${errorMessage(error)}`);
  }
}
