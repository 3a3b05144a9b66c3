import { sql } from 'kysely';
import { pino } from 'pino';
import { authenticate } from './access/authenticate.ts';
import { startAccessSweep } from './access/sweep.ts';
import { startAlertJobs } from './alerts/jobs.ts';
import { billingMailPreparers } from './billing/mail/preparers.ts';
import { billingTasks } from './billing/schedule/tasks.ts';
import { startControlJobs } from './control/jobs.ts';
import { movedToRoundRobinTask } from './control/settings/moved.ts';
import { startRevocationEnforcement } from './fleet/certificates/enforcement.ts';
import { startStandingPlacements } from './fleet/standing/catch-up.ts';
import { startIngest } from './metering/ingest/ingest.ts';
import { startJournalFolding } from './metering/jobs.ts';
import { timeSeriesTables } from './metering/store/rollups.ts';
import { loadAuthority } from './pki/authority.ts';
import { connectBroker } from './platform/broker.ts';
import type { Config } from './platform/config.ts';
import { openDatabase } from './platform/database.ts';
import { createApp } from './platform/http/app.ts';
import { type Checks, healthRouter } from './platform/http/health.ts';
import { answerWithProblem } from './platform/http/problem.ts';
import { createRouter } from './platform/http/router.ts';
import { listen } from './platform/http/server.ts';
import { migrateJobQueue, startJobRunner } from './platform/jobs/runner.ts';
import { startLiveFeed } from './platform/live.ts';
import { mailTask } from './platform/mail/deliver.ts';
import { migrate } from './platform/migrate.ts';
import type { Running, Services } from './platform/services.ts';
import { useTimescale } from './platform/timescale.ts';
import { startProgramUpkeep } from './programs/shrink.ts';
import { startChunkServer } from './releases/chunks/server.ts';
import { startRolloutEngine } from './rollouts/jobs.ts';
import { routes } from './routes.ts';
import { webhookTasks } from './webhooks/deliver.ts';

export interface Api extends Running {
  url: string;
  services: Services;
}

async function prepareDatabase({ db, log }: Pick<Services, 'db' | 'log'>): Promise<void> {
  await migrate(db);
  const edition = await useTimescale(db, timeSeriesTables);
  if (edition === 'plain') log.warn('This PostgreSQL has no TimescaleDB: using ordinary tables');
}

/** Starts the roles that the configuration names. Parts stop in the reverse of their start. */
export async function startApi(config: Config): Promise<Api> {
  const started: Running[] = [];

  function keep<Part extends Running>(part: Part): Part {
    started.unshift(part);
    return part;
  }

  async function stop(): Promise<void> {
    for (const part of started.splice(0)) await part.stop();
  }

  try {
    const log = pino({ level: config.logLevel });
    const db = openDatabase(config.databaseUrl);
    keep({ stop: () => db.destroy() });
    await prepareDatabase({ db, log });
    await migrateJobQueue({ config, db, log });

    const services: Services = {
      config,
      log,
      db,
      authority: await loadAuthority(config.pkiDir),
      broker: keep(connectBroker(config.mqttUrl, log)),
      live: keep(startLiveFeed(config.databaseUrl, log)),
    };
    const checks: Checks = {
      database: async () => (await sql`SELECT`.execute(db)).rows.length === 1,
      broker: () => services.broker.client.connected,
    };

    if (config.roles.includes('ingest')) checks.ingest = keep(startIngest(services)).isReady;
    if (config.roles.includes('jobs')) {
      keep(startJournalFolding(services));
      startControlJobs(services).forEach(keep);
      startAlertJobs(services).forEach(keep);
      keep(startStandingPlacements(services));
      keep(startProgramUpkeep(services));
      keep(startRolloutEngine(services));
      keep(startChunkServer(services));
      keep(startAccessSweep(services));
      keep(startRevocationEnforcement(services));
      const tasks = [
        mailTask(services, billingMailPreparers),
        ...billingTasks(services),
        movedToRoundRobinTask(db),
        ...webhookTasks(services),
      ];
      keep(startJobRunner(services, tasks));
    }

    const api = config.roles.includes('http')
      ? createRouter(routes, services, authenticate)
      : undefined;
    const app = createApp(config, healthRouter(checks), api).use(answerWithProblem(log));
    const { url } = keep(await listen(app, config));
    log.info({ url, roles: config.roles }, 'Started');
    return { url, services, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
