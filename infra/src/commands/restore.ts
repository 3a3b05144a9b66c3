import type { Command } from 'commander';
import type { LastNumbers } from '../backup/numbers.ts';
import { checkBackup, restore } from '../backup/restore.ts';
import { pkiDirOf } from '../stack/existing.ts';
import { allOrNothing, passphraseOption, readPassphrase } from './backup-options.ts';
import { countUpTo, dataDirOption, parsePath } from './options.ts';

const parseNumber = countUpTo(1_000_000_000);

interface Options extends LastNumbers {
  dataDir: string;
  passphraseFile?: string;
  check?: boolean;
}

export function registerRestore(program: Command): void {
  program
    .command('restore')
    .description('put a backup into an empty data folder or database')
    .argument('<file>', 'from sublet backup', parsePath)
    .addOption(dataDirOption())
    .addOption(passphraseOption())
    .option('--check', 'only read the file against its checksums')
    .option('--last-invoice <n>', 'the last number issued, if after the backup', parseNumber)
    .option('--last-credit-note <n>', 'the same for credit notes', parseNumber)
    .action((file: string, options: Options, command: Command) => {
      if (options.check) {
        return allOrNothing('The check failed.', (signal) => check(file, options, signal));
      }
      // The image sets the variable for every container, though `sublet serve` has no folder.
      const source = command.getOptionValueSource('dataDir');
      const namesFolder = source === 'cli' || (source === 'env' && !process.env.MQTT_URL);
      return allOrNothing('Nothing was restored.', (signal) =>
        run(file, { ...options, namesFolder }, signal),
      );
    });
}

async function check(file: string, options: Options, signal: AbortSignal): Promise<void> {
  const passphrase = readPassphrase(options.passphraseFile);
  const { manifest } = await checkBackup({ file, passphrase, signal });
  console.log(`The backup is whole: Sublet ${manifest.subletVersion}, as of ${manifest.takenAt}.`);
}

async function run(file: string, options: Options & { namesFolder: boolean }, signal: AbortSignal) {
  const { DATABASE_URL, SUBLET_PKI_DIR } = process.env;
  const usesFolder = options.namesFolder || !DATABASE_URL || !SUBLET_PKI_DIR;
  const { takenAt, devicePort } = await restore({
    ...options,
    file,
    passphrase: readPassphrase(options.passphraseFile),
    dataDir: usesFolder ? options.dataDir : undefined,
    databaseUrl: DATABASE_URL || undefined,
    pkiDir: pkiDirOf(options.dataDir, process.env),
    report: console.log,
    signal,
  });

  console.log(`
Restored Sublet as it was at ${takenAt}. Whatever was done since is undone:
  - certificates, tokens and users that were revoked since work again;
  - invoice numbers issued since are given out again, unless --last-invoice skipped them.
Read docs/backups.md before you start it.
Devices expect the same host name as before${devicePort ? `, and port ${devicePort}` : ''}.`);
}
