import { DeviceConnection } from '@sublet/infra/simulator/connection';
import { SimulatedDevice } from '@sublet/infra/simulator/device';
import { enrolFleet } from '@sublet/infra/simulator/enrol';
import { type FleetPlan, planFleet } from '@sublet/infra/simulator/fleet-plan';
import { seededRandom } from '@sublet/infra/simulator/random';
import { Rig } from '@sublet/infra/simulator/rig';
import type { SimulatedTask } from '@sublet/infra/simulator/workload';
import type { Stack } from '@sublet/infra/stack/stack';
import { createApiClient } from '@sublet/infra/system/api-client';
import { DAY_MS, MINUTE_MS } from '@sublet/schemas/durations';
import { clientOf } from '../measure.ts';

export const ROUND_MS = MINUTE_MS;
const TENANTS = 4;
/** Far more than in the field: only an epoch's last report has no later one to cover for it. */
const RESTARTS_PER_DAY = (0.05 * DAY_MS) / ROUND_MS;
const NEW_TIERS: Record<string, string> = { standard: 'priority', spot: 'standard' };

/** A simulated device that changes tiers on its way, with what truly ran in each. */
export class Member {
  readonly id: string;
  readonly device: SimulatedDevice;
  private readonly changeRound: number;
  private readonly firstTasks: SimulatedTask[];
  private ticksBeforeChange: Map<string, number> | undefined;

  constructor(planned: FleetPlan['devices'][number], device: SimulatedDevice, rounds: number) {
    this.id = planned.id;
    this.device = device;
    this.firstTasks = planned.tasks;
    this.changeRound = Math.floor(seededRandom(`${planned.seed}:tiers`).between(2, rounds));
    device.setTasks(planned.tasks);
  }

  beginRound(round: number): void {
    if (round !== this.changeRound) return;
    this.ticksBeforeChange = new Map(this.device.trueTicks);
    const moved = (task: SimulatedTask) => ({ ...task, tier: NEW_TIERS[task.tier] ?? task.tier });
    this.device.setTasks(this.firstTasks.map(moved));
  }

  /** From the simulator's own count, which no report has a part in. */
  *trueUsage() {
    for (const { task, tier } of this.firstTasks) {
      const total = this.device.trueTicks.get(task) ?? 0;
      const before = (this.ticksBeforeChange ?? this.device.trueTicks).get(task) ?? 0;
      yield { device: this.id, task, tier, ticks: before };
      yield { device: this.id, task, tier: NEW_TIERS[tier] ?? tier, ticks: total - before };
    }
  }
}

export interface FleetShape {
  seed: string;
  /** Those that the gateway speaks for. */
  devices: number;
  /** Further ones, each on a mutual TLS connection of its own. */
  tlsDevices: number;
  rounds: number;
}

export async function setUpDevices(stack: Stack, shape: FleetShape, startMs: number) {
  const { access } = stack;
  const { seed, rounds } = shape;
  const devices = shape.devices + shape.tlsDevices;
  const plan = planFleet('faults', { devices, tenants: TENANTS, seed, intervalMs: ROUND_MS });
  for (const { profile } of plan.devices) {
    profile.rebootsPerDay = RESTARTS_PER_DAY / 2;
    profile.powerLossesPerDay = RESTARTS_PER_DAY / 2;
  }
  const enrolled = await enrolFleet(createApiClient(access), plan, startMs);

  const api = clientOf(stack);
  for (const { task, tier } of plan.tasks) {
    if (tier in NEW_TIERS) await api.patch(`/tasks/${task}`, { tier: NEW_TIERS[tier] });
  }

  const relayed = plan.devices.slice(shape.tlsDevices).map((planned) => {
    const device = new SimulatedDevice(planned.profile, planned.seed, startMs);
    return new Member(planned, device, rounds);
  });
  const direct = plan.devices.slice(0, shape.tlsDevices).map((planned) => {
    const credentials = enrolled.get(planned.id);
    if (!credentials) throw new Error(`Sublet gave no credentials for ${planned.id}`);
    const connection = new DeviceConnection(access.mqttUrl, { id: planned.id, credentials });
    const rig = new Rig(planned, connection, startMs);
    return { rig, member: new Member(planned, rig.device, rounds) };
  });
  return { relayed, direct };
}

export type Devices = Awaited<ReturnType<typeof setUpDevices>>;
