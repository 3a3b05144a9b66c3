import type { Command } from 'commander';
import { backUp } from '../backup/backup.ts';
import { refuseToReplace } from '../backup/file.ts';
import { pkiDirOf, withDatabase } from '../stack/existing.ts';
import { loadState } from '../stack/state.ts';
import { StackError } from '../system/errors.ts';
import { allOrNothing, passphraseOption, readPassphrase } from './backup-options.ts';
import { dataDirOption, parsePath } from './options.ts';

const MIN_PASSPHRASE_LENGTH = 12;
const HOLDS_KEYS = "It holds the certificate authority's key and all of your data";

interface Options {
  dataDir: string;
  passphraseFile?: string;
}

export function registerBackup(program: Command): void {
  program
    .command('backup')
    .description('write the database and the keys to one file, whether or not Sublet is running')
    .argument('<file>', 'a new file', parsePath)
    .addOption(dataDirOption())
    .addOption(passphraseOption())
    .action((file: string, options: Options) =>
      allOrNothing('No backup was written.', (signal) => run(file, options, signal)),
    );
}

async function devicePortOf(dataDir: string): Promise<number | undefined> {
  const url = process.env.SUBLET_DEVICE_MQTT_URL ?? '';
  const given = URL.canParse(url) ? Number(new URL(url).port) || undefined : undefined;
  return (await loadState(dataDir)).ports.devices ?? given;
}

async function run(file: string, options: Options, signal: AbortSignal): Promise<void> {
  const { dataDir } = options;
  refuseToReplace(file);
  const passphrase = readPassphrase(options.passphraseFile);
  if (passphrase !== undefined && passphrase.length < MIN_PASSPHRASE_LENGTH) {
    throw new StackError(`The passphrase must have ${MIN_PASSPHRASE_LENGTH} characters or more.`);
  }

  const pkiDir = pkiDirOf(dataDir, process.env);
  const devicePort = await devicePortOf(dataDir);
  const { manifest, sizeBytes } = await withDatabase(dataDir, (databaseUrl) =>
    backUp({ file, databaseUrl, pkiDir, devicePort, passphrase, signal }),
  );

  console.log(`Wrote ${file} (${(sizeBytes / 1e6).toFixed(2)} MB), as of ${manifest.takenAt}.`);
  if (passphrase !== undefined) {
    console.log(`${HOLDS_KEYS}, encrypted. Without the passphrase nobody can restore it.`);
  } else {
    console.error(
      `Warning: it is not encrypted. ${HOLDS_KEYS}: whoever reads it can pose as any device, ` +
        'or as the broker. --passphrase-file encrypts a backup.',
    );
  }
}
