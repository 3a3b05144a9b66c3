import { seededRandom } from './random.ts';
import type { RigPlan } from './rig.ts';
import type { SimulatedTask } from './workload.ts';

export interface FleetSize {
  devices: number;
  tenants: number;
  seed: string;
  intervalMs: number;
}

export interface FleetPlan {
  id: string;
  tenants: string[];
  tasks: (SimulatedTask & { tenant: string })[];
  devices: (RigPlan & { id: string; tasks: SimulatedTask[] })[];
}

const TIERS = ['standard', 'spot', 'priority', 'deadline'];
const TASKS_PER_TENANT = 2;
const TASKS_PER_DEVICE = 4;
const SLEEPER_EVERY = 4;
const BAD_LINK_EVERY = 3;

function numbers(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

/** The seed decides how the fleet behaves, and `id` only what it is called. */
export function planFleet(id: string, size: FleetSize): FleetPlan {
  const random = seededRandom(size.seed);
  const tenantId = (index: number) => `${id}-tenant-${index + 1}`;

  const tasks = numbers(size.tenants * TASKS_PER_TENANT).map((index) => ({
    task: `${id}-task-${index + 1}`,
    tenant: tenantId(index % size.tenants),
    tier: TIERS[index % TIERS.length] ?? 'standard',
    workload: {
      share: random.between(0.05, 0.25),
      peakHour: random.between(0, 24),
      swing: random.between(0.2, 0.9),
      weekend: random.between(0.5, 1.2),
      crashesPerDay: 0.5,
    },
  }));

  const workloads = new Map(tasks.map(({ task, workload }) => [task, workload]));
  const devices = numbers(size.devices).map((index) => ({
    id: `${id}-${String(index + 1).padStart(4, '0')}`,
    seed: `${size.seed}:${index}`,
    tasks: tasks.filter((_, at) => (at + index) % tasks.length < TASKS_PER_DEVICE),
    linkFaultRate: index % BAD_LINK_EVERY === 0 ? 0.05 : 0,
    profile: {
      workloads,
      startsAtOwnPace: true,
      reportEveryMs: size.intervalMs,
      awakeShare: (index + 1) % SLEEPER_EVERY === 0 ? random.between(0.1, 0.4) : 1,
      busyness: random.between(0.7, 1.3),
      rebootsPerDay: 0.5,
      powerLossesPerDay: 0.25,
    },
  }));

  return { id, tenants: numbers(size.tenants).map(tenantId), tasks, devices };
}
