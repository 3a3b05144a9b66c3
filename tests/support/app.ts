import { setTimeout as sleep } from 'node:timers/promises';
import { ensureLocalToken, ensureOwner } from '@sublet/api/access/bootstrap';
import { type Api, startApi } from '@sublet/api/api';
import { readConfig } from '@sublet/api/platform/config';
import { openDatabase } from '@sublet/api/platform/database';
import { createClient } from './client.ts';
import { startServices } from './services.ts';

const READY_TIMEOUT_MS = 30_000;

async function untilReady(url: string): Promise<void> {
  const signal = AbortSignal.timeout(READY_TIMEOUT_MS);
  while (!(await fetch(`${url}/readyz`, { signal })).ok) await sleep(25);
}

export type App = Awaited<ReturnType<typeof startApp>>;

/** The API in this process, on a database and a broker of its own. */
export async function startApp(settings: Record<string, string> = {}) {
  const services = await startServices();
  const env = { SUBLET_PORT: '0', SUBLET_LOG_LEVEL: 'error', ...services.env, ...settings };
  const config = readConfig(env);

  async function launch(): Promise<Api> {
    const launched = await startApi(config);
    await untilReady(launched.url);
    return launched;
  }

  let api = await launch();
  const url = () => api.url;
  const db = openDatabase(config.databaseUrl);
  const owner = await ensureOwner(db);
  const token = await ensureLocalToken(db, undefined);

  return {
    env,
    config,
    db,
    owner,
    token,
    url,
    authority: api.services.authority,
    broker: services.broker,
    /** Calls the API as a manufacturer. */
    api: createClient(url, token),
    as: (otherToken?: string) => createClient(url, otherToken),
    stopApi: () => api.stop(),
    async startApi() {
      api = await launch();
    },
    async stop() {
      await api.stop();
      await db.destroy();
      await services.stop();
    },
  };
}
