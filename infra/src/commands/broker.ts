import { once } from 'node:events';
import { Option, type Command } from 'commander';
import { superviseBroker, type SupervisorOptions } from '../production/broker.ts';
import { StackError } from '../system/errors.ts';
import { LOOPBACK } from '../system/ports.ts';
import { abortOnStopSignal } from '../system/stop-signal.ts';
import { parseHost, parsePath, parsePort } from './options.ts';

const MIN_PASSWORD_LENGTH = 16;

type BrokerFlags = Pick<
  SupervisorOptions,
  'dataDir' | 'listenHost' | 'devicePort' | 'servicePort' | 'names'
>;

export function registerBroker(program: Command): void {
  program
    .command('broker')
    .description(
      'run Mosquitto for `sublet serve`, with its certificate and revocations kept current',
    )
    .addOption(
      new Option('--data-dir <dir>', "holds the broker's queues and its certificate")
        .env('SUBLET_DATA_DIR')
        .argParser(parsePath)
        .makeOptionMandatory(),
    )
    .addOption(
      new Option('--names <list>', 'by which devices and services reach it, with commas between')
        .env('SUBLET_BROKER_NAMES')
        .argParser((list) => list.split(',').map((name) => parseHost(name.trim())))
        .default([], 'localhost'),
    )
    .addOption(
      new Option('--listen-host <address>', 'to listen on')
        .env('SUBLET_LISTEN_HOST')
        .argParser(parseHost)
        .default(LOOPBACK),
    )
    .addOption(
      new Option('--device-port <port>', 'that devices connect to')
        .env('SUBLET_DEVICE_PORT')
        .argParser(parsePort)
        .default(8883),
    )
    .addOption(
      new Option('--service-port <port>', 'that `sublet serve` connects to, over TLS')
        .env('SUBLET_SERVICE_PORT')
        .argParser(parsePort)
        .default(8884),
    )
    .action(broker);
}

function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new StackError(`${name}: must be set`);
  return value;
}

function readSettings() {
  const settings = {
    pkiDir: parsePath(required('SUBLET_PKI_DIR')),
    databaseUrl: required('DATABASE_URL'),
    password: required('SUBLET_BROKER_PASSWORD'),
  };
  if (!/^postgres(ql)?:\/\//.test(settings.databaseUrl)) {
    throw new StackError(
      'DATABASE_URL: must be a URL such as postgres://user:password@host/sublet',
    );
  }
  if (settings.password.length < MIN_PASSWORD_LENGTH) {
    throw new StackError(`SUBLET_BROKER_PASSWORD: needs ${MIN_PASSWORD_LENGTH} characters or more`);
  }
  return settings;
}

async function broker(flags: BrokerFlags): Promise<void> {
  const signal = abortOnStopSignal();
  const options = { ...flags, ...readSettings(), report: console.log, signal };
  const running = await superviseBroker(options).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (!running) return;

  console.log(
    `The broker is ready: devices on ${flags.devicePort}, services on ${flags.servicePort}`,
  );
  if (!signal.aborted) await once(signal, 'abort');
  await running.stop();
}
