import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { ban } from '@sublet/schemas/http/bans';
import { desired } from '@sublet/schemas/mqtt/desired';
import { deviceTopic, parseDeviceTopic } from '@sublet/schemas/mqtt/topics';
import type { Client } from '../support/client.ts';
import { connectDevice, type Credentials } from '../support/device.ts';
import { connected, openService, publishReports } from '../support/publisher.ts';
import {
  backlog,
  DEVICES,
  setUpFleet,
  ticksIn,
  ticksInReport,
  untilDesiredStatePublished,
} from './fleet.ts';
import {
  clientOf,
  onOwnStack,
  peakMemoryMb,
  progress,
  rounded,
  secondsTaken,
  spreadOf,
  until,
} from './measure.ts';

const CLICKS = 100;
const REPORTS_PER_SECOND = 2000;
const BURSTS_PER_SECOND = 4;

/** A device on mTLS that confirms each version as it hears it. */
async function addObedientDevice({ access }: Stack, api: Client, task: string) {
  const id = 'obedient';
  const enrolled = (await api.post('/devices', { id })) as { id: string; credentials: Credentials };
  await api.post('/placements', { task, device: id });

  const device = await connectDevice(access.mqttUrl, enrolled);
  let seq = 0;
  device.client.on('message', (_topic, payload) => {
    const { version } = desired.parse(JSON.parse(payload.toString()));
    const report = { epoch: 'e', seq: ++seq, elapsedMs: seq, tasks: [], desiredVersion: version };
    void device.publish('report', report);
  });
  await device.client.subscribeAsync(deviceTopic(id, 'desired'), { qos: 1 });
  return { id, end: device.end };
}

async function timeClicks(api: Client, task: string, device: string) {
  const isConfirmed = async (id: string) =>
    ban.parse(await api.get(`/bans/${id}`)).pendingDevices === 0;
  const timesMs: number[] = [];

  for (let click = 0; click < CLICKS; click++) {
    const startMs = performance.now();
    const { id } = ban.parse(await api.post('/bans', { task, device, reason: 'Benchmark' }));
    await until(() => isConfirmed(id), 5);
    timesMs.push(performance.now() - startMs);

    await api.post(`/bans/${id}/lift`);
    await until(() => isConfirmed(id), 5);
  }
  const { medianMs, p95Ms } = spreadOf(timesMs);
  return { banMedianMs: medianMs, banP95Ms: p95Ms };
}

/** Keeps the fleet reporting until the signal aborts, and gives the ticks that it sent. */
async function keepReporting(mqttUrl: string, startMs: number, signal: AbortSignal) {
  let ticks = 0;
  let burst = [];
  for (const message of backlog(startMs)) {
    burst.push(message);
    ticks += ticksInReport(message.n);
    if (burst.length < REPORTS_PER_SECOND / BURSTS_PER_SECOND) continue;
    await Promise.all([publishReports(mqttUrl, burst), sleep(1000 / BURSTS_PER_SECOND)]);
    burst = [];
    if (signal.aborted) break;
  }
  return ticks;
}

/** From the request until a subscriber has every device's new desired state. */
async function timeFleetBan(mqttUrl: string, api: Client, task: string): Promise<number> {
  const watcher = await connected(openService(mqttUrl, 'watcher'));
  const told = new Set<string>();
  watcher.on('message', (topic, payload) => {
    if (payload.includes('"banned":true')) told.add(parseDeviceTopic(topic).deviceId);
  });
  await watcher.subscribeAsync(deviceTopic('+', 'desired'), { qos: 1, rh: 2 });

  const seconds = await secondsTaken(async () => {
    await api.post('/bans', { task, reason: 'Benchmark' });
    await until(() => Promise.resolve(told.size === DEVICES), 10);
  });
  await watcher.endAsync();
  return seconds;
}

async function measure(stack: Stack, db: Database) {
  const api = clientOf(stack);
  const mqttUrl = stack.env.MQTT_URL;
  const startMs = await setUpFleet(stack, db);
  const device = await addObedientDevice(stack, api, 'air');
  await untilDesiredStatePublished(db);

  progress(`Banning and lifting ${CLICKS} times on one device`);
  const clicks = await timeClicks(api, 'air', device.id);

  progress(`Banning across ${DEVICES} devices, under ${REPORTS_PER_SECOND} reports a second`);
  const banned = new AbortController();
  const reporting = keepReporting(mqttUrl, startMs, banned.signal);
  await sleep(3000);
  const fleetBanSeconds = await timeFleetBan(mqttUrl, api, 'noise');
  banned.abort();

  const sentTicks = String(await reporting);
  const ingestLagSeconds = await secondsTaken(() =>
    until(async () => (await ticksIn(db, 'usage_by_fleet')) === sentTicks, 20),
  );
  await device.end();

  return {
    devices: DEVICES,
    ...clicks,
    fleetBanSeconds: rounded(fleetBanSeconds, 1),
    ingestLagSeconds: rounded(ingestLagSeconds, 1),
    apiPeakMemoryMb: await peakMemoryMb(stack.api.pid),
  };
}

export function benchControl(): Promise<Record<string, number>> {
  return onOwnStack(measure);
}
