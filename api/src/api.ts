import { setTimeout as sleep } from 'node:timers/promises';
import { authenticate } from './access/authenticate.ts';
import { startAccessSweep } from './access/sweep.ts';
import { startAlertJobs } from './alerts/jobs.ts';
import { startAttestationJobs } from './attestation/jobs.ts';
import { billingMailPreparers } from './billing/mail/preparers.ts';
import { billingTasks } from './billing/schedule/tasks.ts';
import { startControlJobs } from './control/jobs.ts';
import { movedToRoundRobinTask } from './control/settings/moved.ts';
import { startReceiptChecks } from './evidence/receipts/job.ts';
import { startRevocationEnforcement } from './fleet/certificates/enforcement.ts';
import { startStepMerging } from './fleet/placements/steps.ts';
import { startStandingPlacements } from './fleet/standing/catch-up.ts';
import { receiveData } from './messages/receive.ts';
import { startMessageWebhooks } from './messages/webhook/deliver.ts';
import { type Ingest, startIngest } from './metering/ingest/ingest.ts';
import { startJournalFolding } from './metering/jobs.ts';
import { heartbeatOf } from './operations/heartbeat.ts';
import { createMetrics } from './operations/metrics/metrics.ts';
import { startRetention } from './operations/retention/job.ts';
import { loadAuthority } from './pki/authority.ts';
import { connectBroker } from './platform/broker.ts';
import type { Config } from './platform/config.ts';
import { DatabaseWatch } from './platform/database-watch.ts';
import { openDatabase } from './platform/database.ts';
import { Health } from './platform/health.ts';
import { createApp } from './platform/http/app.ts';
import { healthRouter } from './platform/http/health.ts';
import { answerWithProblem } from './platform/http/problem.ts';
import { logRequests } from './platform/http/request-log.ts';
import { createRouter } from './platform/http/router.ts';
import { listen } from './platform/http/server.ts';
import { startJobRunner } from './platform/jobs/runner.ts';
import { startLiveFeed } from './platform/live.ts';
import { createLog } from './platform/log.ts';
import { mailTask } from './platform/mail/deliver.ts';
import { Parts } from './platform/parts.ts';
import type { Running, Services } from './platform/services.ts';
import { prepareDatabase } from './prepare-database.ts';
import { startProgramUpkeep } from './programs/jobs.ts';
import { startChunkServer } from './releases/chunks/server.ts';
import { startRolloutEngine } from './rollouts/jobs.ts';
import { routes } from './routes.ts';
import { startSecretsUpkeep } from './secrets/jobs.ts';
import { webhookTasks } from './webhooks/deliver.ts';

export interface Api extends Running {
  url: string;
  services: Services;
}

/** The part of the shutdown's time that requests get. The rest is for closing connections. */
const REQUESTS_SHARE = 0.75;

async function openServices(config: Config, { keep }: Parts) {
  const log = createLog(config);
  const authority = await loadAuthority(config.pkiDir);
  const watch = keep(new DatabaseWatch(config.databaseUrl, log));
  const db = openDatabase(config.databaseUrl);
  keep({ stop: () => db.destroy() });
  const broker = keep(connectBroker(config, log));
  const live = keep(startLiveFeed(config.databaseUrl, log));

  const health = new Health(watch);
  health.addCheck('broker', () =>
    broker.client.connected ? undefined : 'The broker cannot be reached.',
  );
  const services: Services = { config, log, db, authority, broker, live, health };
  return { services, watch };
}

function startJobs(services: Services, { keep }: Parts): void {
  keep(startJournalFolding(services));
  keep(startReceiptChecks(services));
  startControlJobs(services).forEach(keep);
  startAlertJobs(services).forEach(keep);
  startAttestationJobs(services).forEach(keep);
  keep(startStandingPlacements(services));
  keep(startStepMerging(services));
  keep(startProgramUpkeep(services));
  keep(startSecretsUpkeep(services));
  keep(startRolloutEngine(services));
  keep(startChunkServer(services));
  keep(startAccessSweep(services));
  keep(startRevocationEnforcement(services));
  keep(startRetention(services));
  keep(startMessageWebhooks(services));
  const tasks = [
    mailTask(services, billingMailPreparers),
    ...billingTasks(services),
    movedToRoundRobinTask(services.db),
    ...webhookTasks(services),
  ];
  keep(startJobRunner(services, tasks));
}

function ingestFault(ingest: Ingest): string | undefined {
  if (!ingest.isReady()) return 'Ingest is not receiving.';
  return ingest.stats().isStalled ? 'Ingest cannot commit.' : undefined;
}

function serve(services: Services, currentIngest: () => Ingest | undefined) {
  const { config, log, health } = services;
  const metrics = createMetrics(services, currentIngest);
  const api = config.roles.includes('http')
    ? createRouter(routes, services, authenticate)
    : undefined;
  const inEveryRole = [logRequests(log, metrics.observe), healthRouter(health), metrics.router];
  return listen(createApp(config, inEveryRole, api).use(answerWithProblem), config);
}

/**
 * Starts the roles that the configuration names. It answers probes from the first moment, and
 * resolves once the database is ready. `signal` ends the wait for that.
 */
export async function startApi(
  config: Config,
  signal = new AbortController().signal,
): Promise<Api> {
  const foundations = new Parts();
  const workers = new Parts();
  let ingest: Ingest | undefined;

  try {
    const { services, watch } = await openServices(config, foundations);
    const { log, health } = services;
    const server = foundations.keep(await serve(services, () => ingest));
    await prepareDatabase(services, signal);

    if (config.roles.includes('ingest')) {
      const started = workers.keep(startIngest(services, receiveData));
      health.addCheck('ingest', () => ingestFault(started));
      ingest = started;
    }
    if (config.roles.includes('jobs')) startJobs(services, workers);
    watch.notePrepared(heartbeatOf(config, ingest));
    health.hasStarted = true;
    log.info({ url: server.url, roles: config.roles }, 'Started');

    async function shutDown(): Promise<void> {
      health.isStopping = true;
      log.info('Stopping');
      await sleep(config.shutdownDelayMs);
      health.closing.abort();
      const [requests] = await Promise.all([
        server.drain(config.shutdownMs * REQUESTS_SHARE),
        workers.stopTogether(),
      ]);
      if (requests > 0) log.warn({ requests }, 'Cutting off requests that have not finished');
      await foundations.stopInTurn();
      log.info('Stopped');
    }

    let stopped: Promise<void> | undefined;
    return { url: server.url, services, stop: () => (stopped ??= shutDown()) };
  } catch (error) {
    await workers.stopTogether();
    await foundations.stopInTurn();
    throw error;
  }
}
