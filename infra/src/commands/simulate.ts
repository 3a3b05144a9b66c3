import { type Command, InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { type Access, readAccess } from '../simulator/api-client.ts';
import { describeOutcome } from '../simulator/outcome.ts';
import { simulate } from '../simulator/simulation.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../simulator/time.ts';
import { StackError } from '../system/errors.ts';
import { dataDirOption } from './options.ts';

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
  json?: boolean;
}

const UNIT_MS: Record<string, number> = {
  ms: 1,
  s: SECOND_MS,
  m: MINUTE_MS,
  h: HOUR_MS,
  d: DAY_MS,
};

/** NaN for text that is no duration. */
function millisecondsIn(text: string): number {
  if (text === '0') return 0;
  const [, amount, unit = ''] = /^(\d+)(ms|s|m|h|d)$/.exec(text) ?? [];
  return Number(amount) * (UNIT_MS[unit] ?? NaN);
}

function durationBetween(least: string, most: string) {
  return (text: string): number => {
    const durationMs = millisecondsIn(text);
    if (durationMs >= millisecondsIn(least) && durationMs <= millisecondsIn(most)) {
      return durationMs;
    }
    throw new InvalidArgumentError(
      `It must be from ${least} to ${most}: a whole number, then ms, s, m, h or d.`,
    );
  };
}

function countUpTo(most: number) {
  return (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  };
}

function urlWith(protocol: RegExp, example: string) {
  return (text: string): string => {
    if (z.url({ protocol }).safeParse(text).success) return text;
    throw new InvalidArgumentError(`It must be a URL such as ${example}.`);
  };
}

export function registerSimulate(program: Command): void {
  program
    .command('simulate')
    .description('run a simulated fleet, and check that Sublet counts exactly what it ran')
    .addOption(dataDirOption())
    .option(
      '--url <url>',
      'of a Sublet elsewhere; needs --mqtt-url, and a token in SUBLET_TOKEN',
      urlWith(/^https?$/, 'https://sublet.example.com'),
    )
    .option(
      '--mqtt-url <url>',
      'that devices connect to',
      urlWith(/^mqtts$/, 'mqtts://sublet.example.com:8883'),
    )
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
    .option('--json', 'print the outcome as one line of JSON')
    .action(run);
}

async function findAccess({ dataDir, url, mqttUrl }: SimulateOptions): Promise<Access> {
  if (url === undefined) {
    const local = await readAccess(dataDir);
    return { ...local, mqttUrl: mqttUrl ?? local.mqttUrl };
  }
  const token = process.env.SUBLET_TOKEN?.trim();
  if (mqttUrl && token) return { url, mqttUrl, token };
  throw new StackError("--url needs --mqtt-url, and a manufacturer's token in SUBLET_TOKEN.");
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
    stop: stopping.signal,
    say: console.error,
  });
  console.log(options.json ? JSON.stringify(outcome) : describeOutcome(outcome));
  if (!outcome.exact) process.exitCode = 1;
}
