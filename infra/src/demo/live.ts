import { setTimeout as sleep } from 'node:timers/promises';
import type { DeviceConnection } from '../simulator/connection.ts';
import { Rig } from '../simulator/rig.ts';
import { SECOND_MS } from '../simulator/time.ts';
import { type Assignments, withWorkload } from './assignments.ts';
import { type DemoDevice, STAGED } from './devices.ts';
import type { Memory, PlacedTask } from './memory.ts';

export interface Member {
  device: DemoDevice;
  connection: DeviceConnection;
}

const TICK_MS = SECOND_MS;
const CLAIM_AHEAD_MS = 5 * SECOND_MS;
/** Often enough that the task crashes again as soon as each ban ends. */
const CONSTANT_CRASHES_PER_DAY = 1e7;

function rigOf({ device: { id, profile }, connection }: Member, startMs: number): Rig {
  const plan = {
    seed: `${id}:live:${startMs}`,
    profile: { ...profile, clockUnset: id === STAGED.badClock },
    linkFaultRate: STAGED.badLinks.includes(id) ? 0.01 : 0,
  };
  return new Rig(plan, connection, startMs);
}

function liveTask(deviceId: string, placed: PlacedTask) {
  const task = withWorkload(placed);
  if (deviceId !== STAGED.crashing.device || task.task !== STAGED.crashing.task) return task;
  return { ...task, workload: { ...task.workload, crashesPerDay: CONSTANT_CRASHES_PER_DAY } };
}

/** Keeps the devices reporting, each in a new epoch from `startMs`. */
export async function reportLive(
  members: Member[],
  run: { memory: Memory; assignments: () => Assignments; startMs: number },
): Promise<void> {
  const { memory, assignments, startMs } = run;
  const { progress } = memory;
  const rigs = members
    .filter(({ device }) => !STAGED.offline.includes(device.id))
    .map((member) => ({ id: member.device.id, rig: rigOf(member, startMs) }));

  async function tick({ id, rig }: { id: string; rig: Rig }, nowMs: number): Promise<void> {
    const assigned = assignments().get(id);
    if (!assigned) return;
    const tasks = assigned.tasks.map((placed) => liveTask(id, placed));
    rig.device.setTasks(tasks, assigned.version);
    await rig.tick(nowMs);
  }

  await sleep(Math.max(0, startMs - Date.now()) + TICK_MS);
  for (;;) {
    const nowMs = Date.now();
    // Saved before it is reported, so that the next start's gap cannot overlap it.
    if (nowMs > (progress.value.claimedUntilMs ?? 0)) {
      progress.value.claimedUntilMs = nowMs + CLAIM_AHEAD_MS;
      await progress.save();
    }
    await Promise.all(rigs.map((live) => tick(live, nowMs)));
    await sleep(TICK_MS);
  }
}
