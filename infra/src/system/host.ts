import { accessSync, constants } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { isCheckout } from '../../bin/programs.mjs';

export const repositoryRoot = resolve(import.meta.dirname, '../../..');

/** What the user types to run a command, for use in advice. */
export const SUBLET = isCheckout ? 'npm run sublet --' : 'sublet';

export const runningAsRoot = process.getuid?.() === 0;

export function findOnPath(program: string, alsoIn: string[] = []): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), ...alsoIn];
  return folders.map((folder) => join(folder, program)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
