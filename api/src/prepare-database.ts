import { timeSeriesTables } from './metering/store/rollups.ts';
import { SetupError } from './platform/config.ts';
import { isDatabaseUnavailable } from './platform/database.ts';
import { migrateJobQueue } from './platform/jobs/runner.ts';
import { migrate } from './platform/migrate.ts';
import { pause } from './platform/repeat.ts';
import type { Services } from './platform/services.ts';
import { useTimescale } from './platform/timescale.ts';
import { sealClearSecrets } from './webhooks/stored-secret.ts';

const RETRY_MS = 1000;

async function prepare({ config, db, log, authority }: Services): Promise<void> {
  await migrate(db);
  await sealClearSecrets(db, authority.secrets);
  const edition = await useTimescale(db, timeSeriesTables);
  if (edition === 'plain') log.warn('This PostgreSQL has no TimescaleDB: using ordinary tables');
  await migrateJobQueue({ config, db, log });
}

/** Waits for a database that is not up yet. A wrong password or a failed migration ends the start. */
export async function prepareDatabase(services: Services, signal: AbortSignal): Promise<void> {
  for (;;) {
    try {
      await prepare(services);
      return;
    } catch (error) {
      const cause = error instanceof SetupError ? error.cause : error;
      if (!isDatabaseUnavailable(cause)) throw error;
      services.log.warn({ err: cause }, 'Waiting for the database');
    }
    await pause(RETRY_MS, signal);
    signal.throwIfAborted();
  }
}
