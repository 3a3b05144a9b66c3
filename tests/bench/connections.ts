import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { importResult } from '@sublet/schemas/http/device-import';
import { measureFlood } from './connections/flood.ts';
import { HeldDevice, TASK, TICKS_PER_REPORT } from './connections/held-device.ts';
import { ticksIn, untilDesiredStatePublished } from './fleet.ts';
import {
  clientOf,
  onOwnStack,
  peakMemoryMb,
  progress,
  rounded,
  secondsTaken,
  until,
} from './measure.ts';

const DEVICES = 10_000;
const FLOODER = 'flooder';
const SPARE_FILES = 500;
const HOLD_SECONDS = 30;
const REPORT_EVERY_SECONDS = 10;
const TURNS_PER_SECOND = 10;
const POLL_MS = 100;

const total = (devices: HeldDevice[], count: (device: HeldDevice) => number) =>
  devices.reduce((sum, device) => sum + count(device), 0);

async function openFilesLimit(pid: number | undefined): Promise<number> {
  const limits = await readFile(`/proc/${String(pid)}/limits`, 'utf8');
  return Number(/Max open files\s+(\d+)/.exec(limits)?.[1]);
}

async function enrol(stack: Stack, db: Database) {
  const api = clientOf(stack);
  const ids = [FLOODER, ...Array.from({ length: DEVICES }, (_, n) => `device-${n}`)];
  const imported = importResult.parse(await api.post('/devices/import', ['id', ...ids].join('\n')));
  await api.post('/tenants', { id: TASK, name: TASK, currency: 'EUR' });
  await api.post('/tasks', { id: TASK, tenant: TASK, tier: 'standard' });
  await api.post('/placements/bulk', { action: 'place', task: TASK, devices: { filter: {} } });
  await untilDesiredStatePublished(db);
  return imported.devices;
}

function untilAll(devices: HeldDevice[], isSo: (device: HeldDevice) => boolean): Promise<void> {
  return until(() => Promise.resolve(devices.every(isSo)), POLL_MS);
}

/** From the upset until every device has a new connection and its ack, and is shown as online. */
function recoverySeconds(db: Database, devices: HeldDevice[], upset: () => Promise<void> | void) {
  const before = new Map(devices.map((device) => [device, device.connections]));
  const isBack = (device: HeldDevice) =>
    device.connections !== before.get(device) && device.isConnected && device.isAnswered;
  const online = db
    .selectFrom('device_presence')
    .select((eb) => eb.fn.countAll<string>().as('count'))
    .where('presence', '=', 'online')
    .where('device_id', '!=', FLOODER);

  return secondsTaken(async () => {
    await upset();
    await untilAll(devices, isBack);
    await until(async () => Number((await online.executeTakeFirst())?.count) === DEVICES, POLL_MS);
  });
}

/** Gives how many connections were lost meanwhile. */
async function holdWhileReporting(devices: HeldDevice[]): Promise<number> {
  const attemptsBefore = total(devices, ({ attempts }) => attempts);
  const turns = REPORT_EVERY_SECONDS * TURNS_PER_SECOND;
  for (let turn = 0; turn < HOLD_SECONDS * TURNS_PER_SECOND; turn++) {
    for (let n = turn % turns; n < devices.length; n += turns) void devices[n]?.report();
    await sleep(1000 / TURNS_PER_SECOND);
  }
  await untilAll(devices, ({ isAnswered }) => isAnswered);
  return total(devices, ({ attempts }) => attempts) - attemptsBefore;
}

async function measure(stack: Stack, db: Database) {
  const broker = stack.services.find(({ name }) => name === 'broker');
  const brokerOpenFilesLimit = await openFilesLimit(broker?.pid);
  if (!broker || brokerOpenFilesLimit < DEVICES + SPARE_FILES) {
    throw new Error(`This needs a hard limit of ${DEVICES + SPARE_FILES} open files (ulimit -Hn)`);
  }

  progress(`Enrolling ${DEVICES} devices`);
  const enrolled = await enrol(stack, db);
  const flooder = enrolled.find(({ id }) => id === FLOODER);
  const devices = enrolled
    .filter((device) => device !== flooder)
    .map((device) => new HeldDevice(stack.access.mqttUrl, device));
  const [probe] = devices;
  if (!flooder || !probe) throw new Error('No devices were enrolled');
  const repeating = setInterval(() => devices.forEach((one) => one.repeatIfUnanswered()), 1000);

  try {
    progress('Connecting them all at once, and holding them');
    const first = await recoverySeconds(db, devices, () => devices.forEach((one) => one.connect()));
    const lostWhileHeld = await holdWhileReporting(devices);

    progress('Flooding from one more');
    const flood = await measureFlood(stack, db, probe, flooder);

    progress('Dropping every connection');
    const dropped = await recoverySeconds(db, devices, () => devices.forEach((one) => one.drop()));
    const brokerPeakMemoryMb = await peakMemoryMb(broker.pid);

    progress('Killing the broker');
    const killed = await recoverySeconds(db, devices, () =>
      broker.kill().then(() => broker.start()),
    );

    const trueTicks = total(devices, ({ seq }) => seq * TICKS_PER_REPORT);
    if ((await ticksIn(db, 'usage_by_fleet')) !== String(trueTicks)) {
      throw new Error('The ticks stored differ from those sent');
    }
    return {
      connections: devices.filter(({ isConnected }) => isConnected).length,
      lostWhileHeld,
      firstConnectSeconds: rounded(first, 1),
      afterDropSeconds: rounded(dropped, 1),
      afterBrokerKillSeconds: rounded(killed, 1),
      failedAttempts: total(devices, ({ attempts, connections }) => attempts - connections),
      brokerOpenFilesLimit,
      brokerPeakMemoryMb: Math.max(brokerPeakMemoryMb, await peakMemoryMb(broker.pid)),
      ...flood,
    };
  } finally {
    clearInterval(repeating);
    for (const device of devices) device.close();
  }
}

export function benchConnections(): Promise<Record<string, number>> {
  return onOwnStack(measure);
}
