import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { resetPassword } from '@sublet/api/access/bootstrap';
import { openDatabase } from '@sublet/api/platform/database';
import type { Command } from 'commander';
import { findPrograms } from '../programs/programs.ts';
import { claimDataDir, currentOwner } from '../stack/data-dir.ts';
import { databaseUrl, startDatabase } from '../stack/database.ts';
import { loadState } from '../stack/state.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { freePort } from '../system/ports.ts';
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
    return await resetPassword(db, email);
  } catch (error) {
    throw new StackError(`The password was not reset. ${errorMessage(error)}`);
  } finally {
    await db.destroy();
  }
}

/** Uses the running stack's database, or else starts it for as long as `use` takes. */
async function withDatabase<T>(dataDir: string, use: (url: string) => Promise<T>): Promise<T> {
  if (process.env.DATABASE_URL) return use(process.env.DATABASE_URL);

  if (!existsSync(join(dataDir, 'postgres/data'))) {
    throw new StackError(`${dataDir} holds no database. Give --data-dir, or set DATABASE_URL.`);
  }
  const { ports, databasePassword: password } = await loadState(dataDir);
  if (currentOwner(dataDir) && ports.database) return use(databaseUrl(ports.database, password));

  const claim = await claimDataDir(dataDir, console.error);
  try {
    const programs = await findPrograms({ report: console.error });
    const database = await startDatabase({ programs, dataDir, port: await freePort(), password });
    return await use(database.url).finally(() => database.service.stop());
  } finally {
    claim.stop();
  }
}
