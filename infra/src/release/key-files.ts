import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isP256, keyIdOf, publicPoint, readPublicKey } from '@sublet/api/releases/rules/keys';
import { decodeKeyFile, holdsPrivateKey, MAX_KEY_CHARACTERS } from '@sublet/schemas/http/releases';
import { errorCode, errorMessage, StackError } from '../system/errors.ts';
import { readLimited } from '../system/files.ts';
import { aboutFile } from './files.ts';

const PASSPHRASE = 'SUBLET_KEY_PASSPHRASE';

/** Outside the checkout, so that it is neither committed nor copied into a container. */
export function defaultKeyFile(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'sublet', 'release.key');
}

async function writeNew(file: string, text: string | Buffer, mode: number): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(file, text, { flag: 'wx', mode });
  } catch (error) {
    const isTaken = errorCode(error) === 'EEXIST';
    throw new StackError(
      isTaken
        ? `${file} exists, and a key is never overwritten. Name another file.`
        : `Cannot write ${file}: ${errorMessage(error)}`,
    );
  }
}

/** Writes a new private key, and its public half beside it. */
export async function generateKeyFiles(privateFile: string) {
  const publicFile = `${privateFile.replace(/\.(key|pem)$/, '')}.pub`;
  const passphrase = process.env[PASSPHRASE];
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const encryption = passphrase ? { cipher: 'aes-256-cbc', passphrase } : {};

  const privatePem = privateKey.export({ type: 'pkcs8', format: 'pem', ...encryption });
  await writeNew(privateFile, privatePem, 0o600);
  try {
    await writeNew(publicFile, publicKey.export({ type: 'spki', format: 'pem' }), 0o644);
  } catch (error) {
    await rm(privateFile);
    throw error;
  }
  const id = keyIdOf(publicPoint(publicKey));
  return { id, privateFile, publicFile, isEncrypted: Boolean(passphrase) };
}

async function readKeyText(file: string): Promise<string> {
  return decodeKeyFile(await readLimited(file, MAX_KEY_CHARACTERS, 'This is too large for a key.'));
}

function parsePrivateKey(file: string, text: string): KeyObject {
  const passphrase = process.env[PASSPHRASE] ?? '';
  try {
    return createPrivateKey({ key: text, passphrase });
  } catch {
    if (!text.includes('ENCRYPTED')) {
      throw new StackError(`${file}: This is not a private key in PEM. Use the .key file.`);
    }
    throw new StackError(
      passphrase
        ? `${file}: The passphrase in ${PASSPHRASE} does not open this key.`
        : `${file}: This key is encrypted. Put its passphrase in ${PASSPHRASE}.`,
    );
  }
}

export async function loadPrivateKey(file: string): Promise<KeyObject> {
  const key = parsePrivateKey(file, await readKeyText(file));
  if (isP256(key)) return key;
  throw new StackError(
    `${file}: Devices check only keys on the curve P-256. Make one with sublet release keygen.`,
  );
}

/** Refuses a private key. */
export async function loadPublicKey(file: string): Promise<Buffer> {
  const text = await readKeyText(file);
  return aboutFile(file, () => readPublicKey(text));
}

/** The point by which an image trusts a key, from either of the key's files. */
export async function loadPoint(file: string): Promise<Buffer> {
  const isPrivate = holdsPrivateKey(await readKeyText(file));
  return isPrivate ? publicPoint(await loadPrivateKey(file)) : loadPublicKey(file);
}
