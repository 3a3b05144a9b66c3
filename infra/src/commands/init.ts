import type { Command } from 'commander';
import { makeKeys } from '../production/keys.ts';
import { errorCode, errorMessage, StackError } from '../system/errors.ts';
import { parsePath } from './options.ts';

export function registerInit(program: Command): void {
  program
    .command('init')
    .description("make a deployment's authority, keys and passwords; never replaces one")
    .argument('<dir>', 'the folder to put them in', parsePath)
    .action(init);
}

async function init(dir: string): Promise<void> {
  const made = await makeKeys(dir, new Date()).catch((error: unknown) => {
    if (errorCode(error) === undefined) throw error;
    throw new StackError(`Cannot write the keys to ${dir}: ${errorMessage(error)}`);
  });
  if (made.length === 0) {
    console.log(`${dir} is complete. Nothing was changed.`);
    return;
  }
  console.log(`Made in ${dir}: ${made.join(', ')}`);
  console.log('Keep a copy somewhere safe: without ca.key, every device must be enrolled again.');
}
