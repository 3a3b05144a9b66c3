import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Migration, Migrator, sql } from 'kysely';
import { SetupError } from './config.ts';
import type { Database } from './database.ts';

const MIGRATIONS_DIR = join(import.meta.dirname, '../../migrations');

/** Those of this version, in the order in which they run. */
export async function migrationNames(): Promise<string[]> {
  const files = (await readdir(MIGRATIONS_DIR)).filter((file) => file.endsWith('.sql'));
  return files.map((file) => file.replace('.sql', '')).sort();
}

export function readMigration(name: string): Promise<string> {
  return readFile(join(MIGRATIONS_DIR, `${name}.sql`), 'utf8');
}

async function readMigrations(): Promise<Record<string, Migration>> {
  const migrations: Record<string, Migration> = {};
  for (const name of await migrationNames()) {
    const statements = await readMigration(name);
    migrations[name] = {
      async up(db) {
        await sql.raw(statements).execute(db);
      },
    };
  }
  return migrations;
}

/** Applies the missing migrations in one transaction, under a lock that other processes wait for. */
export async function migrate(db: Database): Promise<void> {
  const migrator = new Migrator({ db, provider: { getMigrations: readMigrations } });
  const { error } = await migrator.migrateToLatest();
  if (error === undefined) return;

  const reason = error instanceof Error ? error.message : 'unknown error';
  if (reason.includes('previously executed migration')) {
    throw new SetupError(
      'The database was written by a newer Sublet. Upgrade this one to open it.',
    );
  }
  throw new SetupError(`The database could not be prepared: ${reason}`, { cause: error });
}
