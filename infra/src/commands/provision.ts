import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { decode } from '@sublet/api/fleet/import/decode';
import { parseInput, Problem } from '@sublet/api/platform/http/problem';
import { importQuery, MAX_IMPORT_BYTES } from '@sublet/schemas/http/device-import';
import type { Command } from 'commander';
import { readBatch } from '../provision/batch.ts';
import { brokerAddressForBoards } from '../provision/broker-address.ts';
import { DEFAULT_PARTITIONS, findPartition } from '../provision/partitions.ts';
import { provision } from '../provision/provision.ts';
import { createApiClient } from '../system/api-client.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { dataDirOption, mqttUrlOption, parsePath, urlOption } from './options.ts';
import { findAccess } from './server.ts';

interface ProvisionOptions {
  dataDir: string;
  out: string;
  url?: string;
  mqttUrl?: string;
  fleet?: string;
  tags?: string;
  idColumn?: string;
  wifiSsid?: string;
  wifiPasswordFile?: string;
  openNetwork?: boolean;
  encrypt?: boolean;
  partitions?: string;
  rekey?: boolean;
}

export function registerProvision(program: Command): void {
  program
    .command('provision')
    .description("enrol a factory batch, and write each board's NVS image; run it again to resume")
    .argument('<devices.csv>', 'a file such as the import takes', parsePath)
    .requiredOption('--out <dir>', "where the boards' keys and images go", parsePath)
    .option('--fleet <id>', 'for rows that name none')
    .option('--tags <list>', 'added to every device; separated by commas')
    .option('--id-column <heading>', 'the column of ids, if it is not the one found')
    .option('--wifi-ssid <name>', 'for rows that name none')
    .option(
      '--wifi-password-file <file>',
      'holds its password (default: SUBLET_WIFI_PASSWORD)',
      parsePath,
    )
    .option('--open-network', 'allow networks with no password')
    .option('--encrypt', 'encrypt each image with its own keys, for the production profile')
    .option('--partitions <file>', "a partition table other than the firmware's", parsePath)
    .option('--rekey', 'give a new key to enrolled devices that never connected, or are revoked')
    .addOption(dataDirOption())
    .addOption(urlOption('--mqtt-url, and a token in SUBLET_TOKEN'))
    .addOption(mqttUrlOption())
    .action(run);
}

async function readInput(path: string): Promise<Buffer> {
  try {
    if ((await stat(path)).size > MAX_IMPORT_BYTES) {
      throw new Error(`it is over the limit of ${MAX_IMPORT_BYTES} bytes`);
    }
    return await readFile(path);
  } catch (error) {
    throw new StackError(`Cannot read ${path}: ${errorMessage(error)}`);
  }
}

async function readPassword(file: string | undefined): Promise<string | undefined> {
  if (file === undefined) return process.env.SUBLET_WIFI_PASSWORD;
  const bytes = await readInput(file);
  try {
    return decode(bytes).text.replace(/[\r\n]+$/, '');
  } catch {
    throw new StackError(`${file} must be a text file that holds the Wi-Fi password.`);
  }
}

async function readBoards(file: string, options: ProvisionOptions) {
  const wifi = {
    ssid: options.wifiSsid,
    password: await readPassword(options.wifiPasswordFile),
    allowOpen: options.openNetwork === true,
  };
  try {
    return await readBatch(await readInput(file), parseInput(importQuery, options), wifi);
  } catch (error) {
    throw error instanceof Problem ? new StackError(error.message) : error;
  }
}

function forShell(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

async function run(file: string, options: ProvisionOptions): Promise<void> {
  const { boards, ignoredColumns } = await readBoards(file, options);
  if (ignoredColumns.length > 0) console.error(`Ignoring columns: ${ignoredColumns.join(', ')}`);
  const table = (await readInput(options.partitions ?? DEFAULT_PARTITIONS)).toString();
  const access = await findAccess(options);

  const { manifest, manifestFile, counts, serverMqttUrl } = await provision(boards, {
    api: createApiClient(access),
    outDir: options.out,
    brokerUrl: brokerAddressForBoards(access.mqttUrl),
    identity: findPartition(table, 'identity'),
    nvsKeys: options.encrypt ? findPartition(table, 'nvs_keys') : undefined,
    mayRekey: options.rekey === true,
    say: console.error,
  });

  const { hostname } = new URL(manifest.brokerUrl);
  if (hostname !== new URL(serverMqttUrl).hostname) {
    console.error(
      `Sublet gives its broker's address as ${serverMqttUrl}. Boards will refuse the broker ` +
        `unless its certificate names ${hostname} too: see --public-host.`,
    );
  }
  const parts = (manifest.boards[0]?.flash ?? []).map(
    ({ offset, file: name }) => `${offset} ${forShell(join(options.out, name))}`,
  );
  console.log(
    `Enrolled ${counts.enrolled}, re-keyed ${counts.rekeyed}, already enrolled ${counts.resumed}.\n` +
      `${manifestFile} lists every board's files. They hold its key and the Wi-Fi password.\n` +
      `Flash the first board with:\n  python -m esptool write_flash ${parts.join(' ')}`,
  );
}
