// The outside of a backup: gzip, and around that, given a passphrase, the age format.
import { randomUUID } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { open, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline, Readable, type Transform } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { syncFolder } from '@sublet/api/pki/files';
import { errorCode, errorMessage, StackError } from '../system/errors.ts';
import { cutShort, damaged, notABackup } from './entries.ts';

const GZIP_MAGIC = '\x1f\x8b';
const AGE_MAGIC = 'age-encryption.org/v1';
const CHUNK_BYTES = 256 * 1024;

type Chunks = AsyncIterable<Uint8Array>;

/** A failure of the source reaches whoever reads the result. */
function through(source: Chunks, transform: Transform): AsyncIterable<Buffer> {
  return pipeline(Readable.from(source, { objectMode: false }), transform, () => undefined);
}

async function encrypt(plain: Chunks, passphrase: string): Promise<Chunks> {
  const encrypter = new (await import('age-encryption')).Encrypter();
  encrypter.setPassphrase(passphrase);
  return encrypter.encrypt(ReadableStream.from(plain));
}

async function decrypt(path: string, passphrase: string | undefined): Promise<Chunks> {
  if (passphrase === undefined) {
    throw new StackError(
      'The backup is encrypted. Give --passphrase-file, or set SUBLET_BACKUP_PASSWORD.',
    );
  }
  const decrypter = new (await import('age-encryption')).Decrypter();
  decrypter.addPassphrase(passphrase);
  try {
    return await decrypter.decrypt(ReadableStream.from<Uint8Array>(createReadStream(path)));
  } catch (error) {
    if (!/no identity matched/.test(errorMessage(error))) throw damaged(errorMessage(error));
    throw new StackError('The passphrase does not open this backup.');
  }
}

export function refuseToReplace(path: string): void {
  if (existsSync(path)) throw new StackError(`${path} exists already. Choose another name.`);
}

/** The file appears whole, readable by its owner alone, or not at all. Returns its size in bytes. */
export async function writeBackupFile(
  path: string,
  content: Chunks,
  { passphrase, signal }: { passphrase?: string; signal?: AbortSignal },
): Promise<number> {
  const draft = `${path}.${randomUUID().slice(0, 8)}.partial`;
  const file = await open(draft, 'wx', 0o600).catch((error: unknown) => {
    throw new StackError(`Cannot write in ${dirname(path)}: ${String(errorCode(error))}`);
  });
  try {
    // The fastest level: a backup shares its machine with ingest.
    const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: CHUNK_BYTES });
    const compressed = through(content, gzip);
    const bytes = passphrase === undefined ? compressed : await encrypt(compressed, passphrase);
    await writeFile(file, bytes, { signal });
    await file.sync();

    refuseToReplace(path);
    await rename(draft, path);
    await syncFolder(dirname(path));
    return (await file.stat()).size;
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

async function firstBytes(path: string): Promise<string> {
  try {
    // It is read twice, which a pipe cannot be.
    if (!(await stat(path)).isFile()) throw new Error('it is not a file');
    const file = await open(path);
    const { buffer, bytesRead } = await file.read().finally(() => file.close());
    return buffer.toString('latin1', 0, bytesRead);
  } catch (error) {
    throw new StackError(`Cannot read ${path}: ${errorMessage(error)}`);
  }
}

export async function* readBackupFile(path: string, passphrase?: string): AsyncGenerator<Buffer> {
  const start = await firstBytes(path);
  const isEncrypted = start.startsWith(AGE_MAGIC);
  if (!isEncrypted && !start.startsWith(GZIP_MAGIC)) throw notABackup();

  const compressed = isEncrypted ? await decrypt(path, passphrase) : createReadStream(path);
  try {
    yield* through(compressed, createGunzip({ chunkSize: CHUNK_BYTES }));
  } catch (error) {
    if (errorCode(error) === 'Z_BUF_ERROR') throw cutShort();
    if (errorCode(error) === 'Z_DATA_ERROR') throw damaged(errorMessage(error));
    if (errorCode(error) !== undefined) throw error;
    // Encryption cannot tell the two apart.
    throw new StackError(`The backup is incomplete or altered: ${errorMessage(error)}.`);
  }
}
