import { once } from 'node:events';
import { Option, type Command } from 'commander';
import { startDemo } from '../stack/node-services.ts';
import { startStack, type Stack } from '../stack/stack.ts';
import { quoted } from '../system/shell-words.ts';
import { abortOnStopSignal } from '../system/stop-signal.ts';
import { dataDirOption, parseHost, parsePort, usualDataDir } from './options.ts';

interface StartOptions {
  dataDir: string;
  port?: number;
  devicePort?: number;
  publicHost?: string;
  empty?: boolean;
  build: boolean;
}

export function registerStart(program: Command): void {
  program
    .command('start')
    .description('run the database, the broker and the API until stopped')
    .addOption(dataDirOption())
    .addOption(
      new Option('--port <port>', 'of the dashboard and the API (default: 8080 if it is free)')
        .env('SUBLET_PORT')
        .argParser(parsePort),
    )
    .addOption(
      new Option('--device-port <port>', 'that devices connect to (default: a free one, then kept)')
        .env('SUBLET_DEVICE_PORT')
        .argParser(parsePort),
    )
    .addOption(
      new Option(
        '--public-host <name>',
        'open Sublet to other machines, which call it by this name',
      )
        .env('SUBLET_PUBLIC_HOST')
        .argParser(parseHost),
    )
    .option('--empty', 'load no demo fleet')
    .option('--no-build', 'serve the dashboard as it was last built')
    .action(start);
}

async function start(options: StartOptions): Promise<void> {
  const signal = abortOnStopSignal();
  let stack: Stack;
  try {
    stack = await startStack({ ...options, env: process.env, report: console.log, signal });
  } catch (error) {
    if (signal.aborted) return;
    throw error;
  }

  try {
    for (const service of stack.services) service.keepAlive(console.error);
    console.log(summary(stack));
    if (stack.wantsDemo) stack.adopt(await startDemo(options.dataDir, console.error));
    if (!signal.aborted) await once(signal, 'abort');
    console.log('Stopping');
  } finally {
    await stack.stop();
  }
}

function summary({ env, access, dataDir }: Stack): string {
  return `
Sublet is ready. Ctrl-C stops it.

  Dashboard  ${env.SUBLET_PUBLIC_URL}
  Devices    ${access.mqttUrl}
  Data       ${dataDir} (logs in logs/, an API token in access.json)
${folderAdvice(dataDir)}`;
}

function folderAdvice(dataDir: string): string {
  if (dataDir === usualDataDir()) return '';
  return `
So that other commands find this folder, run this in their shell:
  export SUBLET_DATA_DIR=${quoted(dataDir)}
`;
}
