import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { apiService } from '@sublet/infra/stack/node-services';
import type { Service } from '@sublet/infra/stack/service';
import type { Stack } from '@sublet/infra/stack/stack';
import { neutralEnv } from '@sublet/infra/stack/temporary';
import { freePort, LOOPBACK } from '@sublet/infra/system/ports';
import { sendSignal } from '@sublet/infra/system/processes';
import { progress } from '../measure.ts';

const START_ATTEMPTS = 20;
const RETRY_MS = 250;

async function childrenOf(pid: number | undefined): Promise<number[]> {
  const listed = await readFile(`/proc/${String(pid)}/task/${String(pid)}/children`, 'utf8');
  return listed.split(' ').filter(Boolean).map(Number);
}

/** A process of the benchmark's own stack, which is killed and started again. */
export class Victim {
  readonly name: string;
  kills = 0;
  /** How often it ended without having been killed. */
  crashes = 0;
  /** Resolves once it answers again. */
  recovered: Promise<void> = Promise.resolve();
  private readonly service: Service;

  constructor(name: string, service: Service) {
    this.name = name;
    this.service = service;
    service.keepAlive((line) => {
      this.crashes++;
      progress(`${name}: ${line}`);
    });
  }

  /** With its children: left alone, PostgreSQL's would finish what they were doing. */
  async kill(signal: AbortSignal): Promise<void> {
    const children = await childrenOf(this.service.pid);
    const killed = this.service.kill();
    for (const pid of children) sendSignal(pid, 'SIGKILL');
    await killed;
    this.kills++;
    this.recovered = this.restart(signal);
    // The failure is raised where `recovered` is awaited, which can be later.
    this.recovered.catch(() => undefined);
  }

  /** What the killed process held, such as shared memory, can take a moment to come free. */
  private async restart(signal: AbortSignal): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        await this.service.start(signal);
        return;
      } catch (error) {
        if (attempt === START_ATTEMPTS) throw error;
        await sleep(RETRY_MS, undefined, { signal });
      }
    }
  }
}

async function startIngestProcess(stack: Stack, name: string): Promise<Victim> {
  const port = await freePort();
  const env = { ...stack.env, SUBLET_ROLES: 'ingest', SUBLET_PORT: String(port) };
  const place = { env, localUrl: `http://${LOOPBACK}:${port}` };
  const service = apiService(join(stack.dataDir, name), place, neutralEnv());
  stack.adopt(service);
  await service.start();
  return new Victim(name, service);
}

/** The stack's database, broker and API, and two ingest processes that are started here. */
export async function gatherVictims(stack: Stack): Promise<Victim[]> {
  const ingests = ['ingest-1', 'ingest-2'].map((name) => startIngestProcess(stack, name));
  const own = stack.services.map((service) => new Victim(service.name, service));
  return [...own, ...(await Promise.all(ingests))];
}
