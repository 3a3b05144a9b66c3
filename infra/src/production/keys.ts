import { randomBytes } from 'node:crypto';
import { accessSync, constants, existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pkiFiles, writeOnce } from '@sublet/api/pki/files';
import { ensureSecretsKey } from '@sublet/api/pki/secrets';
import { createAuthority } from '@sublet/api/pki/setup';
import { errorCode, StackError } from '../system/errors.ts';

const PASSWORD_FILES = ['database-password', 'broker-password', 'metrics-token'];
const PASSWORD_BYTES = 32;

async function ensureAuthority(dir: string, now: Date): Promise<void> {
  const { caCert, caKey } = pkiFiles(dir);
  const missing = [caCert, caKey].filter((path) => !existsSync(path));
  if (missing.length === 0) return;
  if (missing.length === 1) {
    throw new StackError(
      `${missing.join()} is missing, but the authority's other file is there. Restore it: ` +
        'every device depends on it. If no device was ever enrolled, delete the other instead.',
    );
  }

  const { certPem, keyPem } = await createAuthority(now);
  await writeOnce(caKey, keyPem);
  if ((await readFile(caKey, 'utf8')) !== keyPem) {
    throw new StackError(`Another command is making the keys in ${dir}.`);
  }
  await writeOnce(caCert, certPem);
}

/** Makes whichever of a deployment's keys and passwords `dir` lacks, and gives their names. */
export async function makeKeys(dir: string, now: Date): Promise<string[]> {
  const { caCert, caKey, secretsKey } = pkiFiles(dir);
  const passwords = PASSWORD_FILES.map((name) => join(dir, name));
  const missing = [caCert, caKey, secretsKey, ...passwords].filter((path) => !existsSync(path));

  await mkdir(dir, { recursive: true, mode: 0o700 });
  await ensureAuthority(dir, now);
  await ensureSecretsKey(dir);
  for (const path of passwords) await writeOnce(path, randomBytes(PASSWORD_BYTES).toString('hex'));
  return missing.map((path) => basename(path));
}

/** Processes that each made a key of their own would not understand one another. */
export function requireKeys(paths: string[]): void {
  for (const path of paths) {
    try {
      accessSync(path, constants.R_OK);
    } catch (error) {
      const advice =
        errorCode(error) === 'ENOENT'
          ? 'It is missing: restore it, or for a new deployment run `sublet init`.'
          : 'This user has no permission to.';
      throw new StackError(`SUBLET_PKI_DIR: cannot read ${path}. ${advice}`);
    }
  }
}
