import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '@sublet/api/platform/database';
import { type Random, seededRandom } from '@sublet/infra/simulator/random';
import type { Stack } from '@sublet/infra/stack/stack';
import { compareWithTruth } from './faults/compare.ts';
import { type FleetShape, ROUND_MS, setUpDevices } from './faults/devices.ts';
import { Gateway } from './faults/gateway.ts';
import { runDevices, waitFor } from './faults/traffic.ts';
import { gatherVictims, type Victim } from './faults/victims.ts';
import { onOwnStack, progress, rounded, secondsTaken } from './measure.ts';

export interface FaultRun extends FleetShape {
  /** A multiple of five gives each process the same number. */
  kills: number;
  giveUpMs: number;
}

const FULL_RUN: FaultRun = {
  seed: process.env.FAULTS_SEED ?? 'faults',
  devices: 10_000,
  tlsDevices: 100,
  rounds: 100,
  kills: 50,
  giveUpMs: 30 * 60_000,
};

/** Acks come in bursts, each just after a commit. This moves a kill to any point of the next. */
const MAX_KILL_DELAY_MS = 60;

/** Each victim in turn, shuffled, so that some are hit twice running and some together. */
function drawOrder(victims: Victim[], kills: number, random: Random): Victim[] {
  const passes = Array.from({ length: Math.ceil(kills / victims.length) }, () => victims);
  const drawn = passes.flat().map((victim) => ({ victim, lot: random.between(0, 1) }));
  return drawn
    .slice(0, kills)
    .sort((a, b) => a.lot - b.lot)
    .map(({ victim }) => victim);
}

async function measure(stack: Stack, db: Database, run: FaultRun) {
  progress(`Enrolling ${run.devices + run.tlsDevices} devices, and starting two ingest processes`);
  const startMs = Date.now() - run.rounds * ROUND_MS;
  const [devices, victims] = [await setUpDevices(stack, run, startMs), await gatherVictims(stack)];
  const gateway = new Gateway(stack.env.MQTT_URL);

  const ending = new AbortController();
  const { signal } = ending;
  setMaxListeners(0, signal);
  const giveUp = setTimeout(() => ending.abort(), run.giveUpMs);

  // The reports are cut into one stretch for each kill, which opens once its victim is running.
  const stretchReports = (run.devices * run.rounds) / run.kills;
  let openReports = 0;
  let killsUnderLoad = 0;
  const hasRoom = () => gateway.sent < openReports && gateway.waiting < stretchReports / 2;

  async function killAll(): Promise<void> {
    const random = seededRandom(`${run.seed}:kills`);
    for (const [index, victim] of drawOrder(victims, run.kills, random).entries()) {
      await victim.recovered;
      openReports = (index + 1) * stretchReports;
      const moment = (index + random.between(0.05, 0.5)) * stretchReports;
      await waitFor(() => gateway.acknowledged >= moment, signal);
      await sleep(random.between(0, MAX_KILL_DELAY_MS));

      progress(`Kill ${index + 1}: ${victim.name}, with ${gateway.waiting} reports unanswered`);
      if (gateway.waiting > 0) killsUnderLoad++;
      await victim.kill(signal);
    }
    openReports = Infinity;
    await Promise.all(victims.map(({ recovered }) => recovered));
  }

  try {
    const flow = { gateway, hasRoom, signal };
    const seconds = await secondsTaken(() =>
      Promise.all([killAll(), runDevices(devices, { ...run, startMs }, flow)]),
    );
    const members = [...devices.relayed, ...devices.direct.map(({ member }) => member)];
    const truth = members.flatMap((member) => [...member.trueUsage()]);
    return {
      devices: members.length,
      reports: gateway.acknowledged,
      repeatedReports: gateway.repeated,
      tlsReports: devices.direct.reduce((sum, { rig }) => sum + rig.reportCount, 0),
      kills: victims.reduce((sum, { kills }) => sum + kills, 0),
      killsUnderLoad,
      crashes: victims.reduce((sum, { crashes }) => sum + crashes, 0),
      ...(await compareWithTruth(db, truth)),
      seconds: rounded(seconds),
    };
  } catch (cause) {
    const state = `${gateway.acknowledged} reports answered and ${gateway.waiting} waiting`;
    throw new Error(`The run ended early, with ${state}`, { cause });
  } finally {
    clearTimeout(giveUp);
    ending.abort();
    await Promise.allSettled(victims.map(({ recovered }) => recovered));
    await Promise.all([
      gateway.close(),
      ...devices.direct.map(({ rig }) => rig.connection.close()),
    ]);
  }
}

export function runFaults(run: FaultRun) {
  return onOwnStack((stack, db) => measure(stack, db, run), { SUBLET_ROLES: 'http,jobs' });
}

export async function benchFaults(): Promise<Record<string, number>> {
  const result = await runFaults(FULL_RUN);
  if (result.lostTicks + result.doubledTicks + result.holds > 0) process.exitCode = 1;
  return result;
}
