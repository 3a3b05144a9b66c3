import { setTimeout as sleep } from 'node:timers/promises';
import { publicPoint } from '@sublet/api/releases/rules/keys';
import { SECOND_MS } from '@sublet/schemas/durations';
import type { DeviceConnection } from '../simulator/connection.ts';
import { Rig } from '../simulator/rig.ts';
import type { Firmware } from '../simulator/updates/driver.ts';
import type { RunningImage } from '../simulator/updates/flash.ts';
import type { Workload } from '../simulator/workload.ts';
import { type DemoDevice, STAGED } from './devices.ts';
import { bootImages } from './images.ts';
import type { Memory } from './memory.ts';
import { DEMO_TASKS, workloadOf } from './tenants.ts';

export interface Member {
  device: DemoDevice;
  connection: DeviceConnection;
}

const TICK_MS = 200;
const CLAIM_AHEAD_MS = 5 * SECOND_MS;
/** Often enough that the task crashes again as soon as each ban ends. */
const CONSTANT_CRASHES_PER_DAY = 1e7;

function workloadsOn(deviceId: string): Map<string, Workload> {
  const workloads = new Map(DEMO_TASKS.map(({ id, workload }) => [id, workload]));
  const { device, task } = STAGED.crashing;
  if (deviceId === device) {
    workloads.set(task, { ...workloadOf(task), crashesPerDay: CONSTANT_CRASHES_PER_DAY });
  }
  return workloads;
}

function firmwareOf(id: string, image: RunningImage, { flash, releaseKey }: Memory): Firmware {
  return {
    ...flash.value[id],
    image,
    releaseKeys: [publicPoint(releaseKey)],
    fallbackShare: id === STAGED.fallsBack ? 1 : 0,
    save(changed) {
      flash.value[id] = changed;
      return flash.save();
    },
  };
}

function rigOf({ device, connection }: Member, firmware: Firmware, startMs: number): Rig {
  const { id, profile } = device;
  const plan = {
    seed: `${id}:live:${startMs}`,
    profile: { ...profile, workloads: workloadsOn(id), clockUnset: id === STAGED.badClock },
    linkFaultRate: STAGED.badLinks.includes(id) ? 0.01 : 0,
    firmware,
  };
  return new Rig(plan, connection, startMs);
}

/** Keeps the devices reporting and obeying, each in a new epoch from `startMs`. */
export async function reportLive(members: Member[], memory: Memory, startMs: number) {
  const { progress } = memory;
  const imageOf = bootImages(memory);
  const rigs = members
    .filter(({ device }) => !STAGED.offline.includes(device.id))
    .map((member) => {
      const firmware = firmwareOf(member.device.id, imageOf(member.device), memory);
      return rigOf(member, firmware, startMs);
    });

  await sleep(Math.max(0, startMs - Date.now()) + TICK_MS);
  for (;;) {
    const nowMs = Date.now();
    // Saved before it is reported, so that the next start's gap cannot overlap it.
    if (nowMs > (progress.value.claimedUntilMs ?? 0)) {
      progress.value.claimedUntilMs = nowMs + CLAIM_AHEAD_MS;
      await progress.save();
    }
    await Promise.all(rigs.map((rig) => rig.tick(nowMs)));
    await sleep(TICK_MS);
  }
}
