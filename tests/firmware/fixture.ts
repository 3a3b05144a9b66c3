import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildVirtualDevice } from '@sublet/infra/firmware/build-linux';
import type { ConsoleLine } from '@sublet/infra/firmware/device-console';
import { enrolVirtualDevice } from '@sublet/infra/firmware/enrol-virtual-device';
import type { Trust } from '@sublet/infra/firmware/trust';
import {
  type Reset,
  VirtualDevice,
  type VirtualDeviceOptions,
} from '@sublet/infra/firmware/virtual-device';
import { createApiClient } from '@sublet/infra/system/api-client';
import { type Report, report } from '@sublet/schemas/mqtt/report';
import { expect, vi } from 'vitest';
import { type App, startApp } from '../support/app.ts';

export interface TaskSpec {
  wasm: Uint8Array;
  tier?: string;
  stackBytes?: number;
}

/** Tries until the check stops throwing. Unlike `expect.poll`, it suits concurrent tests. */
export function eventually<Result>(check: () => Result | Promise<Result>, intervalMs = 200) {
  return vi.waitFor(check, { timeout: 60_000, interval: intervalMs });
}

/** A tenant with one task, whose program is uploaded and approved. Gives the program's id. */
export async function addProgram(app: App, task: string, spec: TaskSpec): Promise<string> {
  const { wasm, tier = 'standard', stackBytes = 8192 } = spec;
  await app.api.post('/tenants', { id: `${task}-co`, name: `${task} company`, currency: 'EUR' });
  await app.api.post('/tasks', { id: task, tenant: `${task}-co`, tier });

  const path = `/api/v1/tasks/${task}/programs?stackBytes=${stackBytes}&memoryBytes=1024`;
  const response = await fetch(`${app.url()}${path}`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${app.token}`, 'Content-Type': 'application/wasm' },
    body: Buffer.from(wasm),
  });
  if (!response.ok) throw new Error(`${task} was refused: ${await response.text()}`);
  const { id } = (await response.json()) as { id: string };
  await app.api.post(`/programs/${id}/approve`);
  return id;
}

/** A virtual device, with a record of all that it has said. */
export function watchDevice(options: VirtualDeviceOptions) {
  const device = new VirtualDevice({ showReports: true, ...options });
  const boots: Reset[] = [];
  const lines: ConsoleLine[] = [];
  const reports: Report[] = [];
  const fallbacks: string[] = [];
  const failures: string[] = [];
  device.on('boot', (reset) => boots.push(reset));
  device.on('fallback', (cause) => fallbacks.push(cause));
  device.on('crash', (description) => failures.push(description));
  device.on('off', (error) => error && failures.push(error.message));
  device.on('line', (line) => {
    lines.push(line);
    if (line.type === 'report') reports.push(report.parse(line.report));
  });

  /** The device's own count: the highest total that it gave in each epoch and tier. */
  function ticksOf(task: string, onlyTier?: string): number {
    const totals = new Map<string, number>();
    for (const { epoch, tasks } of reports) {
      for (const entry of tasks.filter((each) => each.task === task)) {
        if (onlyTier && entry.tier !== onlyTier) continue;
        const key = `${epoch} ${entry.tier}`;
        totals.set(key, Math.max(entry.ticks, totals.get(key) ?? 0));
      }
    }
    return [...totals.values()].reduce((sum, ticks) => sum + ticks, 0);
  }

  const inventory = () => reports.findLast((each) => each.inventory)?.inventory;

  return {
    device,
    dir: options.dir,
    boots,
    lines,
    reports,
    failures,
    fallbacks,
    inventory,
    firmware: () => inventory()?.firmware,
    ticksOf,
    latest: () => reports.findLast((each) => !each.final),
    epochs: () => [...new Set(reports.map(({ epoch }) => epoch))],
    logOf: (task: string) =>
      lines.flatMap((line) =>
        line.type === 'log' && line.kind === 'log' && line.task === task ? [line.text] : [],
      ),
  };
}

/** Waits until the device counts more ticks for the task than it has so far. */
export async function runsOn(watched: ReturnType<typeof watchDevice>, task: string, tier?: string) {
  const before = watched.ticksOf(task, tier);
  await eventually(() => expect(watched.ticksOf(task, tier)).toBeGreaterThan(before));
}

/** The API, and one image under sanitizers that holds a program for each of the tasks. */
export async function startRig(tasks: Record<string, TaskSpec>, trust: Trust = {}) {
  const app = await startApp();
  const root = await mkdtemp(join(tmpdir(), 'sublet-devices-'));

  const programs = [];
  for (const [task, spec] of Object.entries(tasks)) {
    programs.push({ task, id: await addProgram(app, task, spec), wasm: spec.wasm });
  }
  const outFile = join(root, 'sublet');
  const usualBuild = { programs, sanitize: true, ...trust };
  const image = await buildVirtualDevice({ ...usualBuild, version: 'test-1', outFile });
  const devices: VirtualDevice[] = [];

  /** Starts a device in a fleet of its own, both called `id`. It reports every second. */
  async function addDevice(id: string, placed: string[], { settings = {}, flags = {} } = {}) {
    await app.api.post('/fleets', { id, name: id });
    const path = `/fleets/${id}/settings`;
    const usual = ((await app.api.get(path)) as { settings: object }).settings;
    await app.api.put(path, { ...usual, reportIntervalMs: 1000, ...settings });

    const dir = join(root, id);
    const api = createApiClient({ url: app.url(), token: app.token });
    await enrolVirtualDevice(api, { id, fleet: id, dir });
    for (const task of placed) await app.api.post('/placements', { task, device: id });
    await eventually(async () => {
      expect(await app.api.get(`/devices/${id}/desired`)).toMatchObject({ published: true });
    });

    const watched = watchDevice({ image: image.file, dir, ...flags });
    devices.push(watched.device);
    watched.device.start();
    return watched;
  }

  return {
    app,
    image,
    programIds: new Map(programs.map(({ task, id }) => [task, id])),
    addDevice,
    /** Another version of the same image. */
    rebuild: (version: string, extraSources: string[] = []) =>
      buildVirtualDevice({ ...usualBuild, version, extraSources, outFile: join(root, version) }),
    async stop() {
      await Promise.all(devices.map((device) => device.cutPower()));
      await app.stop();
      await rm(root, { recursive: true, force: true });
    },
  };
}
