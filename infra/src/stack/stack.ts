import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureLocalToken, ensureOwner } from '@sublet/api/access/bootstrap';
import { writeAtomically } from '@sublet/api/pki/files';
import { ensurePki } from '@sublet/api/pki/setup';
import { openDatabase } from '@sublet/api/platform/database';
import { errorMessage } from '../system/errors.ts';
import { SUBLET } from '../system/host.ts';
import { isPortFree } from '../system/ports.ts';
import { startBackends } from './backends.ts';
import { buildDashboardIfStale } from './dashboard.ts';
import { claimDataDir, trimLogs } from './data-dir.ts';
import { apiService } from './node-services.ts';
import { planStack, type Plan, type Settings } from './plan.ts';
import { keepBrokerCertificateFresh } from './renewal.ts';
import type { Service } from './service.ts';
import { loadState, saveState, type State } from './state.ts';

const LOG_CHECK_INTERVAL_MS = 60_000;

export interface StackOptions extends Settings {
  empty?: boolean;
  /** Whether to build the dashboard when its sources have changed. */
  build: boolean;
  report: (line: string) => void;
  /** Gives up the start, and stops what it had started. */
  signal?: AbortSignal;
}

interface Part {
  stop(): void | Promise<void>;
}

export interface Stack {
  dataDir: string;
  /** The content of access.json. */
  access: { url: string; mqttUrl: string; token: string };
  /** The API's settings. */
  env: Plan['env'];
  api: Service;
  /** The database and the broker, unless they are somebody else's, then the API. */
  services: Service[];
  wantsDemo: boolean;
  /** Has `part` stopped with the stack, ahead of what was started before it. */
  adopt(part: Part): void;
  stop(): Promise<void>;
}

/** Another program took the HTTP port between the plan and the API's start. */
class PortLost extends Error {}

export async function startStack(options: StackOptions): Promise<Stack> {
  const parts: Part[] = [];
  const adopt = (part: Part) => void parts.unshift(part);
  async function stop(): Promise<void> {
    for (const part of parts.splice(0)) await part.stop();
  }

  try {
    return { ...(await startParts(options, adopt)), adopt, stop };
  } catch (error) {
    await stop();
    if (!(error instanceof PortLost)) throw error;
    // A new plan finds the port taken, and either picks another or says so.
    options.report(error.message);
    return startStack(options);
  }
}

async function startParts(options: StackOptions, adopt: Stack['adopt']) {
  const { dataDir, report } = options;
  const accessFile = join(dataDir, 'access.json');
  const removeAccessFile = () => rm(accessFile, { force: true });

  adopt(await claimDataDir(dataDir, report));
  await removeAccessFile();

  const state = await loadState(dataDir);
  const plan = await planStack(options, state);
  // A port given on the command line is for this start only.
  state.ports = { ...plan.ports, http: options.port ? state.ports.http : plan.ports.http };
  if (options.empty) state.demo ??= false;
  await saveState(dataDir, state);

  const build = buildInBackground(options);
  adopt(build);

  const services: Service[] = [];
  function started(service: Service): void {
    services.push(service);
    adopt(service);
  }
  const [pkiDir, hostNames] = [plan.env.SUBLET_PKI_DIR, [plan.deviceHostName]];
  await ensurePki(pkiDir, hostNames);
  adopt(
    keepBrokerCertificateFresh({ authorityDir: pkiDir, certificateDir: pkiDir, hostNames, report }),
  );
  await startBackends(options, plan, state, started);
  await build.finished;

  report('Starting the API');
  const api = await startApi(options, plan);
  started(api);
  adopt(keepLogsShort(options));

  const token = await prepareSignIn(options, plan, state);
  const access = { url: plan.localUrl, mqttUrl: plan.env.SUBLET_DEVICE_MQTT_URL, token };
  await writeAtomically(accessFile, `${JSON.stringify(access, null, 2)}\n`);
  adopt({ stop: removeAccessFile });

  const wantsDemo = state.demo === true && !options.empty;
  return { dataDir, access, env: plan.env, api, services, wantsDemo };
}

async function startApi({ dataDir, env, signal }: StackOptions, plan: Plan): Promise<Service> {
  async function checkPort(): Promise<void> {
    if (await isPortFree(plan.ports.http, plan.env.SUBLET_LISTEN_HOST)) return;
    throw new PortLost(`Port ${plan.ports.http} was taken in the meantime`);
  }

  await checkPort();
  const api = apiService(dataDir, plan, env);
  try {
    await api.start(signal);
  } catch (error) {
    if (!signal?.aborted) await checkPort();
    throw error;
  }
  return api;
}

function buildInBackground({ build, report, signal }: StackOptions) {
  const cancel = new AbortController();
  signal?.addEventListener('abort', () => cancel.abort());
  const finished = build ? buildDashboardIfStale({ report, signal: cancel.signal }) : undefined;
  // A failure is raised where `finished` is awaited, which can be later than it happens.
  const settled = finished?.catch(() => undefined);
  return {
    finished,
    async stop() {
      cancel.abort();
      await settled;
    },
  };
}

function keepLogsShort({ dataDir, report }: StackOptions): Part {
  const timer = setInterval(() => {
    trimLogs(dataDir).catch((error: unknown) => report(`Cannot trim logs: ${errorMessage(error)}`));
  }, LOG_CHECK_INTERVAL_MS);
  return { stop: () => clearInterval(timer) };
}

/** Makes the first user if there is none, and returns the token for access.json. */
async function prepareSignIn({ dataDir, report }: StackOptions, plan: Plan, state: State) {
  const db = openDatabase(plan.env.DATABASE_URL);
  try {
    const owner = await ensureOwner(db);
    if (owner) {
      report(`\nSign in as ${owner.email} with password ${owner.password}`);
      report(`This is shown once. \`${SUBLET} reset-password EMAIL\` makes a new one.`);
    }
    // A database that had users before this folder met it is somebody's real data.
    state.demo ??= owner !== undefined;
    state.token = await ensureLocalToken(db, state.token);
    await saveState(dataDir, state);
    return state.token;
  } finally {
    await db.destroy();
  }
}
