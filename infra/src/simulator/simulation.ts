import { randomBytes } from 'node:crypto';
import { pause } from '@sublet/api/platform/repeat';
import { DAY_MS, MINUTE_MS } from '@sublet/schemas/durations';
import { registeredPoints } from '../release/remote.ts';
import { type Access, createApiClient } from '../system/api-client.ts';
import { StackError } from '../system/errors.ts';
import { inParallel } from '../system/in-parallel.ts';
import { type FleetSize, planFleet } from './fleet-plan.ts';
import { type Member, rigFleet } from './fleet.ts';
import { compareTotals, type Outcome } from './outcome.ts';
import type { Rig } from './rig.ts';
import { hoursBetween } from './time.ts';
import { standInOf } from './updates/stand-in.ts';
import type { SimulatedTask } from './workload.ts';

export interface Simulation extends FleetSize {
  historyMs: number;
  /** The chance that a device falls back from a new image. */
  fallbackShare?: number;
  /** How long to report live. Without it, until `stop` aborts. */
  durationMs?: number | undefined;
  stop: AbortSignal;
  say: (line: string) => void;
}

/** Of the firmware's own project, so that a real release can be rehearsed on these devices. */
const FIRST_IMAGE = standInOf('esp32s3', 'simulated', 'sublet');

const DEVICES_AT_ONCE = 32;
const TICK_MS = 100;
const ACK_PATIENCE_MS = MINUTE_MS;
const DESIRED_PATIENCE_MS = MINUTE_MS;
/** Waiting for acks this often keeps a long history from piling up in the broker. */
const HISTORY_BURST_MS = 30 * DAY_MS;

async function connectOrFail({ connection }: Rig, mqttUrl: string): Promise<void> {
  const failure = await connection.connect();
  if (failure !== undefined) throw new StackError(`Cannot connect to ${mqttUrl}: ${failure}`);
}

/** Its history needs its tasks, and the state that places them may still be on its way. */
async function learnTasks({ id, rig, tasks }: Member, stop: AbortSignal): Promise<void> {
  const giveUpAtMs = Date.now() + DESIRED_PATIENCE_MS;
  while (!stop.aborted) {
    const desired = await rig.connection.listen();
    const isPlaced = ({ task }: SimulatedTask) => desired?.tasks.some((one) => one.task === task);
    if (desired && tasks.every(isPlaced)) {
      rig.device.obey(desired);
      return;
    }
    if (Date.now() > giveUpAtMs) throw new StackError(`Sublet never told ${id} of its tasks.`);
    await pause(TICK_MS, stop);
  }
}

async function sendHistory(rig: Rig, fromMs: number, stop: AbortSignal): Promise<void> {
  for (const hourMs of hoursBetween(fromMs, Date.now())) {
    if (stop.aborted) return;
    await rig.reportAt(hourMs);
    if (hourMs % HISTORY_BURST_MS === 0) await rig.connection.settle(stop);
  }
}

async function reportLive(rigs: Rig[], intervalMs: number, untilMs: number, stop: AbortSignal) {
  const beganMs = Date.now();
  for (let nowMs = beganMs; nowMs < untilMs && !stop.aborted; nowMs = Date.now()) {
    // Devices join one by one through the first interval, so that they do not report in step.
    const joined = rigs.slice(0, Math.ceil((rigs.length * (nowMs - beganMs)) / intervalMs));
    await Promise.all(joined.map((rig) => rig.tick(nowMs)));
    await pause(TICK_MS, stop);
  }
}

/** Gives the number of devices whose reports were not all answered. */
async function finish(rigs: Rig[]): Promise<number> {
  const patience = AbortSignal.timeout(ACK_PATIENCE_MS);
  const answered = await Promise.all(rigs.map((rig) => rig.finish(patience)));
  return answered.filter((isAnswered) => !isAnswered).length;
}

/** Enrols a new fleet, runs it, and checks Sublet's count against the fleet's own. */
export async function simulate(access: Access, simulation: Simulation): Promise<Outcome> {
  const { historyMs, durationMs = Infinity, intervalMs, stop, say } = simulation;
  const api = createApiClient(access);
  // A fleet of its own each time: two runs on one device would both claim the same hours.
  const plan = planFleet(`sim-${randomBytes(3).toString('hex')}`, simulation);
  const startMs = Date.now() - historyMs;

  say(`Enrolling ${plan.devices.length} devices in the fleet ${plan.id}`);
  const firmware = {
    image: FIRST_IMAGE,
    releaseKeys: await registeredPoints(api),
    fallbackShare: simulation.fallbackShare ?? 0,
  };
  const members = await rigFleet(access, plan, { firmware, startMs });
  const rigs = members.map(({ rig }) => rig);

  try {
    await inParallel(rigs, DEVICES_AT_ONCE, (rig) => connectOrFail(rig, access.mqttUrl));
    await inParallel(members, DEVICES_AT_ONCE, (member) => learnTasks(member, stop));

    if (historyMs > 0) say('Sending history');
    await inParallel(rigs, DEVICES_AT_ONCE, (rig) => sendHistory(rig, startMs, stop));

    if (durationMs > 0) say('Reporting live. Ctrl-C ends the run and compares the totals.');
    await reportLive(rigs, intervalMs, Date.now() + durationMs, stop);

    say('Waiting for every ack');
    const unansweredDevices = await finish(rigs);
    return await compareTotals(api, { plan, rigs, startMs, unansweredDevices });
  } finally {
    await Promise.all(rigs.map(({ connection }) => connection.close()));
  }
}
