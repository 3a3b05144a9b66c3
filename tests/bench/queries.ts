import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Database, openDatabase } from '@sublet/api/platform/database';
import { type Stack, startStack } from '@sublet/infra/stack/stack';
import { neutralEnv } from '@sublet/infra/stack/temporary';
import { freePort } from '@sublet/infra/system/ports';
import { deviceState } from '@sublet/schemas/http/device-state';
import { clientOf, onOwnStack, progress, rounded, secondsTaken, spreadOf } from './measure.ts';
import { loadFleet } from './queries/load.ts';
import { addOperations } from './queries/operations.ts';
import { withRound } from './queries/rounds.ts';
import { HISTORY_DAYS } from './queries/shape.ts';
import { startTraffic } from './queries/traffic.ts';

const { BENCH_DEVICES, BENCH_DATA_DIR, BENCH_ROUNDS } = process.env;
const SIZES = BENCH_DEVICES ? [Number(BENCH_DEVICES)] : [10_000, 100_000];
const ROUNDS = Number(BENCH_ROUNDS ?? 20);
const TARGET_MS = 200;
/** A request that has taken this long in all has missed, and more rounds would add nothing. */
const MOST_MS_PER_REQUEST = 15_000;

async function timeRequests(stack: Stack, db: Database, devices: number) {
  const times = new Map<string, number[]>();
  for (let round = 0; round < ROUNDS; round++) {
    progress(`Round ${round + 1} of ${ROUNDS}`);
    await withRound(stack.access, { db, devices, round }, async (requests) => {
      for (const { name, path, client } of requests) {
        const soFar = times.get(name) ?? [];
        if (soFar.reduce((sum, ms) => sum + ms, 0) > MOST_MS_PER_REQUEST) continue;
        times.set(name, [...soFar, 1000 * (await secondsTaken(() => client.get(path)))]);
      }
    });
  }
  return [...times]
    .map(([name, timesMs]) => ({ name, ...spreadOf(timesMs) }))
    .sort((a, b) => b.p95Ms - a.p95Ms);
}

async function loadOnce(stack: Stack, db: Database, devices: number): Promise<void> {
  const marker = join(stack.dataDir, 'loaded');
  if (existsSync(marker)) return;
  if (await db.selectFrom('tenants').select('id').executeTakeFirst()) {
    throw new Error(`${stack.dataDir} holds other data, or half of a load. Use an empty folder.`);
  }
  await loadFleet(stack, db, devices);
  await addOperations(stack, db);
  await writeFile(marker, '');
}

async function measure(stack: Stack, db: Database, devices: number) {
  await loadOnce(stack, db, devices);
  progress(`Connecting ${devices} devices`);
  const stopTraffic = await startTraffic(stack.env.MQTT_URL, db);
  const api = clientOf(stack);
  const [timing] = await Promise.allSettled([timeRequests(stack, db, devices)]);
  const ingest = await stopTraffic(async ({ device, seq }) => {
    const { lastReport } = deviceState.parse(await api.get(`/devices/${device}/state`));
    return lastReport?.seq === seq;
  });
  if (timing.status === 'rejected') throw timing.reason;

  const requests = timing.value;
  const byName = (figure: 'medianMs' | 'p95Ms') =>
    Object.fromEntries(requests.map((request) => [request.name, request[figure]]));
  return {
    devices,
    days: HISTORY_DAYS,
    reportsPerSecond: rounded(ingest.reportsPerSecond),
    ingestLagSeconds: rounded(ingest.lagSeconds, 1),
    requests: requests.length,
    withinTarget: requests.filter(({ p95Ms }) => p95Ms <= TARGET_MS).length,
    worst: requests[0]?.name,
    worstP95Ms: requests[0]?.p95Ms,
    p95Ms: byName('p95Ms'),
    medianMs: byName('medianMs'),
  };
}

async function inKeptFolder(dataDir: string, devices: number) {
  const port = await freePort();
  const options = { env: neutralEnv(), empty: true, build: false, report: () => undefined };
  const stack = await startStack({ dataDir, port, ...options });
  const db = openDatabase(stack.env.DATABASE_URL);
  try {
    return await measure(stack, db, devices);
  } finally {
    await db.destroy();
    await stack.stop();
  }
}

export async function benchQueries() {
  if (!SIZES.every((size) => Number.isInteger(size) && size >= 1000 && size <= 1_000_000)) {
    throw new Error('BENCH_DEVICES must be a whole number from 1000 to 1000000');
  }
  if (!Number.isInteger(ROUNDS) || ROUNDS < 1) throw new Error('BENCH_ROUNDS must be 1 or more');

  const sizes = [];
  for (const devices of SIZES) {
    sizes.push(
      BENCH_DATA_DIR
        ? await inKeptFolder(resolve(BENCH_DATA_DIR, String(devices)), devices)
        : await onOwnStack((stack, db) => measure(stack, db, devices)),
    );
  }

  const [smallest, largest] = [sizes[0], sizes.at(-1)];
  const table = Object.entries(largest?.p95Ms ?? {}).map(([name, p95Ms]) => {
    const growth = p95Ms / (smallest?.p95Ms[name] ?? NaN);
    return [name, rounded(growth, 1)] as const;
  });
  for (const [name] of table) {
    const figures = sizes.map(({ p95Ms }) => `${p95Ms[name] ?? NaN} ms`.padStart(10));
    progress(name.padEnd(40) + figures.join(''));
  }
  return {
    devices: largest?.devices,
    worstP95Ms: largest?.worstP95Ms,
    sizes,
    ...(sizes.length > 1 && { growth: Object.fromEntries(table) }),
  };
}
