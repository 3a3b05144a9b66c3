// The keys of a build come from the operator's own files. A server that could name them could
// take over every device.
import type { KeyObject } from 'node:crypto';
import { keyIdOf, keyOfPoint, publicPoint } from '@sublet/api/releases/rules/keys';
import { loadPrivateKey, loadPublicKey } from '../release/key-files.ts';
import { registeredPoints } from '../release/remote.ts';
import type { ApiClient } from '../system/api-client.ts';
import { StackError } from '../system/errors.ts';

/** A device tries each in turn on an offer. */
const MAX_TRUSTED_FILES = 7;

export interface BuildKeys {
  privateKey: KeyObject | undefined;
  /** The signing key's own public half is always among them. */
  trustedKeys: KeyObject[];
}

export async function loadBuildKeys(
  keyFile?: string,
  trustFiles: string[] = [],
): Promise<BuildKeys> {
  if (trustFiles.length > MAX_TRUSTED_FILES) {
    throw new StackError(`--trust takes at most ${MAX_TRUSTED_FILES} keys.`);
  }
  const privateKey = keyFile === undefined ? undefined : await loadPrivateKey(keyFile);
  const points = privateKey ? [publicPoint(privateKey)] : [];
  for (const file of trustFiles) points.push(await loadPublicKey(file));
  return { privateKey, trustedKeys: points.map(keyOfPoint) };
}

/** Before a build, which can take minutes. */
export async function requireUploadable(api: ApiClient, { privateKey }: BuildKeys): Promise<void> {
  if (!privateKey) throw new StackError('--upload needs --key: only a signed image is a release.');
  const own = publicPoint(privateKey);
  if ((await registeredPoints(api)).some((point) => point.equals(own))) return;
  throw new StackError(
    `The key ${keyIdOf(own)} is retired or not registered, so the upload would be refused. ` +
      'Register its .pub file with sublet release trust.',
  );
}
