import { ensureOwner, resetPassword } from '@sublet/api/access/bootstrap';
import { openDatabase } from '@sublet/api/platform/database';
import type { Command } from 'commander';
import { withDatabase } from '../stack/existing.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { dataDirOption } from './options.ts';

export function registerResetPassword(program: Command): void {
  program
    .command('reset-password')
    .description('give a user a new, generated password, whether or not Sublet is running')
    .argument('<email>')
    .addOption(dataDirOption())
    .action(async (email: string, { dataDir }: { dataDir: string }) => {
      const password = await withDatabase(dataDir, (url) => reset(url, email));
      console.log(`New password for ${email}: ${password}`);
    });
}

async function reset(url: string, email: string): Promise<string> {
  const db = openDatabase(url);
  try {
    // `sublet serve` makes no first user, whose password would end up in a log.
    await ensureOwner(db);
    return await resetPassword(db, email);
  } catch (error) {
    throw new StackError(`The password was not reset. ${errorMessage(error)}`);
  } finally {
    await db.destroy();
  }
}
