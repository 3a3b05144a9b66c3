import { createPublicKey, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { syncFolder, writeAtomically, writeOnce } from '@sublet/api/pki/files';
import { generateKeys, keyIdOf } from '@sublet/api/pki/keys';
import { StackError } from '../system/errors.ts';

export const NVS_KEYS_FILE = 'nvs_keys.bin';
const XTS_KEYS_BYTES = 64;
const KEY_PARTITION_BYTES = 4096;

/** The generator's own `--keygen` draws from Python's `random`, which is not meant for keys. */
function newKeyPartition(): Buffer {
  const keys = randomBytes(XTS_KEYS_BYTES);
  const partition = Buffer.alloc(KEY_PARTITION_BYTES, 0xff);
  keys.copy(partition);
  partition.writeUInt32LE(crc32(keys, 0xffffffff), XTS_KEYS_BYTES);
  return partition;
}

/** One board's files. Each appears whole or not at all, and a key is never replaced or deleted. */
export class BoardFolder {
  readonly keyFile: string;
  readonly certificateFile: string;
  private readonly outDir: string;
  private readonly dir: string;

  constructor(outDir: string, id: string) {
    this.outDir = outDir;
    this.dir = join(outDir, id);
    this.keyFile = join(this.dir, 'key.pem');
    this.certificateFile = join(this.dir, 'cert.pem');
  }

  async readKey(): Promise<{ pem: string; id: string } | undefined> {
    return existsSync(this.keyFile) ? this.loadKey() : undefined;
  }

  /** Once this resolves the key survives a power cut, so the server may be told of it. */
  async ensureKey(): Promise<{ pem: string; id: string }> {
    if (!existsSync(this.keyFile)) {
      await mkdir(this.dir, { recursive: true, mode: 0o700 });
      await writeOnce(this.keyFile, (await generateKeys()).keyPem);
      await syncFolder(this.outDir);
    }
    return this.loadKey();
  }

  async setKeyAside(): Promise<void> {
    const { id } = await this.loadKey();
    await rename(this.keyFile, join(this.dir, `revoked-key-${id.slice(0, 16)}.pem`));
  }

  /** The keys that encrypt its NVS. */
  async ensureXtsKeys(): Promise<Buffer> {
    const path = join(this.dir, NVS_KEYS_FILE);
    await writeOnce(path, newKeyPartition());
    const partition = await readFile(path);
    if (partition.length !== KEY_PARTITION_BYTES) throw this.damaged(path);
    return partition.subarray(0, XTS_KEYS_BYTES);
  }

  saveCertificate(certPem: string): Promise<void> {
    return writeAtomically(this.certificateFile, certPem);
  }

  saveImage(name: string, image: Buffer): Promise<void> {
    return writeAtomically(join(this.dir, name), image);
  }

  private async loadKey() {
    const pem = await readFile(this.keyFile, 'utf8');
    try {
      return { pem, id: keyIdOf(createPublicKey(pem).export({ type: 'spki', format: 'der' })) };
    } catch {
      throw this.damaged(this.keyFile);
    }
  }

  private damaged(path: string): StackError {
    return new StackError(`${path} is damaged. Restore it, or move it away to make a new one.`);
  }
}
