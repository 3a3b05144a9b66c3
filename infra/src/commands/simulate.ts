import { DAY_MS, SECOND_MS } from '@sublet/schemas/durations';
import { type Command, Option } from 'commander';
import { describeOutcome } from '../simulator/outcome.ts';
import { simulate } from '../simulator/simulation.ts';
import { countUpTo, dataDirOption, durationBetween, mqttUrlOption, urlOption } from './options.ts';
import { findAccess } from './server.ts';

interface SimulateOptions {
  dataDir: string;
  url?: string;
  mqttUrl?: string;
  devices: number;
  tenants: number;
  seed: string;
  history: number;
  interval: number;
  duration?: number;
  fallbacks?: number;
  json?: boolean;
}

export function registerSimulate(program: Command): void {
  program
    .command('simulate')
    .description('run a simulated fleet, and check that Sublet counts exactly what it ran')
    .addOption(dataDirOption())
    .addOption(urlOption('--mqtt-url, and a token in SUBLET_TOKEN'))
    .addOption(mqttUrlOption())
    .option('--devices <count>', 'how many devices', countUpTo(5000), 20)
    .option('--tenants <count>', 'how many tenants, with two tasks each', countUpTo(100), 3)
    .option('--seed <text>', 'decides workloads and faults', '1')
    .addOption(
      new Option('--history <time>', 'how much of the past to send first, hour by hour')
        .argParser(durationBetween('0', '366d'))
        .default(DAY_MS, '1d'),
    )
    .addOption(
      new Option('--interval <time>', "between a device's live reports")
        .argParser(durationBetween('100ms', '1h'))
        .default(10 * SECOND_MS, '10s'),
    )
    .option(
      '--duration <time>',
      'how long to report live (default: until Ctrl-C)',
      durationBetween('0', '366d'),
    )
    .option(
      '--fallbacks <percent>',
      'how many new images crash at boot (default: none)',
      countUpTo(100),
    )
    .option('--json', 'print the outcome as one line of JSON')
    .action(run);
}

async function run(options: SimulateOptions): Promise<void> {
  const stopping = new AbortController();
  // Not `once`: under npm, one Ctrl-C arrives twice.
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => stopping.abort());

  const outcome = await simulate(await findAccess(options), {
    devices: options.devices,
    tenants: options.tenants,
    seed: options.seed,
    historyMs: options.history,
    intervalMs: options.interval,
    durationMs: options.duration,
    fallbackShare: (options.fallbacks ?? 0) / 100,
    stop: stopping.signal,
    say: console.error,
  });
  console.log(options.json ? JSON.stringify(outcome) : describeOutcome(outcome));
  if (!outcome.exact) process.exitCode = 1;
}
