import type { KeyObject } from 'node:crypto';
import { rename, rm, writeFile } from 'node:fs/promises';
import { publicPoint } from '@sublet/api/releases/rules/keys';
import { readRelease, signImage } from '@sublet/api/releases/rules/release-file';
import { TRUSTS_NO_KEY } from '@sublet/schemas/http/releases';
import { errorMessage, StackError } from '../system/errors.ts';
import { aboutFile, readImageFile } from './files.ts';

interface Signing {
  imageFile: string;
  privateKey: KeyObject;
  /** By default beside the image, ending in `.release`. */
  outFile?: string | undefined;
  /** The points of the registered keys, if a server could be asked. */
  registered?: Buffer[] | undefined;
}

function warningsOn(image: Buffer, { privateKey, registered }: Signing): string[] {
  const own = publicPoint(privateKey);
  if (!registered) {
    if (image.includes(own)) return [];
    return [
      'The image does not trust this key, and no Sublet could be asked for the registered ones. ' +
        'If it trusts none, a device that takes it could never be updated over the air again.',
    ];
  }

  const warnings = registered.some((point) => image.includes(point)) ? [] : [TRUSTS_NO_KEY];
  if (!registered.some((point) => point.equals(own))) {
    warnings.push('This key is retired or not registered, so the upload would be refused.');
  }
  return warnings;
}

async function replaceWhole(file: string, bytes: Buffer): Promise<void> {
  const draft = `${file}.${process.pid}.part`;
  try {
    await writeFile(draft, bytes);
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw new StackError(`Cannot write ${file}: ${errorMessage(error)}`);
  }
}

export async function signFile(signing: Signing) {
  const { imageFile, privateKey } = signing;
  const file = signing.outFile ?? `${imageFile.replace(/\.(bin|release)$/, '')}.release`;
  // Any other name could be the image's or the key's.
  if (!file.endsWith('.release')) throw new StackError(`${file}: The name must end in .release.`);

  const given = await readImageFile(imageFile);
  const bytes = aboutFile(imageFile, () => signImage(given, privateKey));
  await replaceWhole(file, bytes);

  const { image, facts, keyId } = readRelease(bytes);
  return { file, facts, keyId, warnings: warningsOn(image, signing) };
}
