import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '@sublet/infra/system/ports';
import { HOUR_MS } from '@sublet/schemas/durations';
import { createClient } from '../support/client.ts';
import { COMMAND } from '../support/command-path.ts';
import { connectDevice } from '../support/device.ts';

const USER_PASSWORD = 'a long demo password';

function untilReady(child): Promise<string> {
  return new Promise((resolve, reject) => {
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output += chunk;
        if (output.includes('Sublet is ready')) resolve(output);
      });
    }
    child.once('exit', () => reject(new Error(`sublet start ended early:\n${output}`)));
  });
}

/** The real `sublet start --empty`, on a folder of its own. */
export async function startSublet(settings: Record<string, string> = {}) {
  const folder = await mkdtemp(join(tmpdir(), 'sublet-e2e-'));
  const dataDir = join(folder, 'data');
  const options = ['--empty', '--port', String(await freePort()), '--data-dir', dataDir];
  const { DATABASE_URL, MQTT_URL, SUBLET_PUBLIC_HOST, ...env } = process.env;
  const child = spawn(process.execPath, [COMMAND, 'start', ...options], {
    env: { ...env, ...settings },
  });
  const exited = once(child, 'exit');

  const [, email, password] = /Sign in as (\S+) with password (\S+)/.exec(await untilReady(child));
  const { url, mqttUrl, token } = JSON.parse(await readFile(join(dataDir, 'access.json'), 'utf8'));
  const api = createClient(() => url, token);

  return {
    url,
    dataDir,
    mqttUrl,
    token,
    api,
    owner: { email, password },

    /** A tenant with one task, both called `id`. */
    async addTenant(id: string, name = id) {
      await api.post('/tenants', { id, name, currency: 'EUR' });
      await api.post('/tasks', { id, tenant: id, tier: 'standard' });
    },

    /** A user who has accepted an invitation. */
    async addUser(address: string, role: string, tenant?: string) {
      const { link, user } = await api.post('/users', { email: address, role, tenant });
      const invitation = new URL(link).hash.slice(1);
      await api.post('/invitations/accept', { token: invitation, password: USER_PASSWORD });
      return { id: user.id, email: address, password: USER_PASSWORD };
    },

    /** A connected device, on which the tasks have been placed for two hours. */
    async addDevice(id: string, tasks: string[] = []) {
      const enrolment = await api.post('/devices', { id });
      const since = new Date(Date.now() - 2 * HOUR_MS).toISOString();
      for (const task of tasks) await api.post('/placements', { task, device: id, since });
      return connectDevice(mqttUrl, enrolment);
    },

    async stop() {
      child.kill('SIGTERM');
      await exited;
      await rm(folder, { recursive: true });
    },
  };
}
