import { readFileSync, statSync } from 'node:fs';
import { Option } from 'commander';
import { errorCode, errorMessage, StackError } from '../system/errors.ts';
import { abortOnStopSignal } from '../system/stop-signal.ts';
import { parsePath } from './options.ts';

const MAX_PASSPHRASE_BYTES = 1024;

export function passphraseOption(): Option {
  const description = 'its first line is the passphrase (or set SUBLET_BACKUP_PASSWORD)';
  return new Option('--passphrase-file <file>', description).argParser(parsePath);
}

function firstLineOf(file: string): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > MAX_PASSPHRASE_BYTES) throw new Error(`over ${MAX_PASSPHRASE_BYTES} bytes`);
    // The decoder drops a byte order mark. Fatal, or different passphrases would read alike.
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
    if (text.includes('\0')) throw new TypeError();
    const [line = ''] = text.split(/[\r\n]/);
    if (line === '') throw new Error('its first line is empty');
    return line;
  } catch (error) {
    // The path stays out of the message: by mistake, it may be the passphrase itself.
    const cause = error instanceof TypeError ? 'it is not UTF-8 text' : errorCode(error);
    const said = typeof cause === 'string' ? cause : errorMessage(error);
    throw new StackError(`--passphrase-file: cannot use the file that it names: ${said}`);
  }
}

/** Never from an argument, which other users of the machine can read. */
export function readPassphrase(file: string | undefined): string | undefined {
  const passphrase = file ? firstLineOf(file) : process.env.SUBLET_BACKUP_PASSWORD;
  // A script whose secret failed to load must not go on to write keys in the clear.
  if (passphrase === '') throw new StackError('SUBLET_BACKUP_PASSWORD is set, but empty.');
  // Systems differ in how they spell an accented letter.
  return passphrase?.normalize('NFC');
}

/** Lets `work` tidy up after Ctrl-C, and gives any failure as one line that starts with `outcome`. */
export async function allOrNothing<T>(outcome: string, work: (signal: AbortSignal) => Promise<T>) {
  const signal = abortOnStopSignal();
  try {
    return await work(signal);
  } catch (error) {
    const cause = signal.aborted ? 'It was interrupted.' : errorMessage(error);
    throw new StackError(`${outcome} ${cause}`, { cause: error });
  }
}
