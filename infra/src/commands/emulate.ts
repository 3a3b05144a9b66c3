import { defaultMemoryBytes } from '@sublet/api/programs/rules/module';
import { SECOND_MS } from '@sublet/schemas/durations';
import { DEFAULT_STACK_BYTES, MIN_STACK_BYTES } from '@sublet/schemas/http/programs';
import { type Command, Option } from 'commander';
import { emulate } from '../emulator/emulate.ts';
import { BUILT_IN_OFFER, chooseTier, fetchOffer, type Offer } from '../emulator/offer.ts';
import { loadProgram } from '../emulator/program-file.ts';
import { parseSecrets } from '../emulator/secrets.ts';
import { describeOutcome } from '../emulator/summary.ts';
import { loadRecording, type RecordingFile } from '../firmware/recordings.ts';
import { localsOption } from './compile.ts';
import { bytesBetween, countUpTo, durationBetween, parsePath, urlWith } from './options.ts';
import { sensorOption } from './sensor-option.ts';
import { serverAt } from './server.ts';

const MIB = 1024 * 1024;
const EXIT_TRAPPED = 2;
const EXIT_INTERRUPTED = 130;

interface EmulateOptions {
  duration: number;
  tier: string;
  stack: number;
  memory?: number;
  locals?: number;
  deepSleep?: number;
  rounds: number;
  sensor?: RecordingFile[];
  devices: number;
  secret?: string[];
  url?: string;
  json?: boolean;
}

export function registerEmulate(program: Command): void {
  program
    .command('emulate')
    .description("run a tenant's program on a virtual device, and estimate what it costs")
    .argument('<program>', 'a .wasm module, or a .c or .ts source', parsePath)
    .addOption(
      new Option('--duration <time>', 'how long to run')
        .argParser(durationBetween('100ms', '1d'))
        .default(6 * SECOND_MS, '6s'),
    )
    .option('--tier <id>', 'spot, standard, priority, deadline, or one that --url has', 'standard')
    .option(
      '--stack <bytes>',
      'to reserve for calls',
      bytesBetween(MIN_STACK_BYTES, MIB),
      DEFAULT_STACK_BYTES,
    )
    .option(
      '--memory <bytes>',
      'to reserve for data (default: the least that the module needs, in whole KiB)',
      bytesBetween(1, 16 * MIB),
    )
    .addOption(localsOption())
    .option('--deep-sleep <time>', 'after each wake (default: none)', durationBetween('10ms', '1d'))
    .option(
      '--rounds <count>',
      'returns or yields in each wake, with --deep-sleep',
      countUpTo(1000),
      1,
    )
    .addOption(sensorOption())
    .option(
      '--secret <name=value>',
      'NAME=TEXT to read, or a key: NAME:mac=HEX or NAME:sign=HEX. Repeat it for more',
      (secret: string, earlier?: string[]) => [...(earlier ?? []), secret],
    )
    .option('--devices <count>', 'how many devices to price', countUpTo(1_000_000), 1)
    .option(
      '--url <url>',
      'of a Sublet whose tiers and prices to use, with your token in SUBLET_TOKEN',
      urlWith(/^https?$/, 'https://sublet.example.com'),
    )
    .option('--json', 'print the outcome as one line of JSON, and the log to standard error')
    .action(runUntilStopped);
}

async function findOffer(url: string | undefined): Promise<Offer> {
  if (url === undefined) return BUILT_IN_OFFER;
  return fetchOffer(serverAt(url), new Date());
}

async function run(file: string, options: EmulateOptions, signal: AbortSignal): Promise<void> {
  const secrets = parseSecrets(options.secret ?? []);
  const offer = await findOffer(options.url);
  const tier = chooseTier(offer, options.tier);
  const progress = { signal, report: console.error };
  const recordings = await Promise.all((options.sensor ?? []).map(loadRecording));
  const program = await loadProgram(file, { ...progress, localsBytes: options.locals });
  const print = options.json ? console.error : console.log;

  const outcome = await emulate({
    ...progress,
    program,
    offer,
    tier,
    stackBytes: options.stack,
    memoryBytes: options.memory ?? defaultMemoryBytes(program),
    durationMs: options.duration,
    deepSleepMs: options.deepSleep ?? 0,
    roundsPerWake: options.rounds,
    grants: program.needs,
    recordings,
    devices: options.devices,
    secrets,
    log: (text, atMs) => print('%s  %s', (atMs / SECOND_MS).toFixed(3).padStart(9), text),
  });
  console.log(options.json ? JSON.stringify(outcome) : describeOutcome(outcome));
  if (outcome.trap) process.exitCode = EXIT_TRAPPED;
}

async function runUntilStopped(file: string, options: EmulateOptions): Promise<void> {
  const stopping = new AbortController();
  // Not `once`: under npm, one Ctrl-C arrives twice.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort());
  process.stdout.on('error', () => stopping.abort());
  try {
    await run(file, options, stopping.signal);
  } catch (error) {
    if (!stopping.signal.aborted) throw error;
    process.exitCode = EXIT_INTERRUPTED;
  }
}
