import type { Desired, DesiredTask, DesiredTier } from '@sublet/schemas/mqtt/desired';
import { MAX_TASK_ENTRIES } from '@sublet/schemas/mqtt/report';
import { ORDINARY_WORKLOAD, type SimulatedTask, type Workload } from './workload.ts';

/** What a device runs, and how its scheduler treats each task. */
export interface Orders extends Pick<Desired, 'tiers' | 'scheduler'> {
  tasks: SimulatedTask[];
}

export interface Pace {
  reportEveryMs: number;
  /** Below 1 the device is a sleeper. */
  awakeShare: number;
  /** From one wake to the next. By default it reports at each. */
  wakeEveryMs?: number;
}

/** What makes two devices take the same desired state differently. */
export interface Temperament {
  /** By task. Any other task has the ordinary one. */
  workloads?: ReadonlyMap<string, Workload>;
  /** Time sync never succeeds, so its clock counts from 1970. */
  clockUnset?: boolean;
}

const USUAL_SLICE_MS = 2000;
/** Starting up and going back to sleep. */
const WAKE_OVERHEAD_MS = 200;

/** For a time of which no desired state is known. */
export function plainOrders(tasks: SimulatedTask[]): Orders {
  const scheduler = { policy: 'cooperative', sliceMs: USUAL_SLICE_MS, roundsPerWake: 1 } as const;
  return { tasks, tiers: [], scheduler };
}

function taskOf(wanted: DesiredTask, { workloads, clockUnset }: Temperament): SimulatedTask {
  const { task, placement, tier, banned, banCause = 'operator', bannedUntil } = wanted;
  // Without the time of day it has to wait for the server to lift the ban.
  const untilMs = clockUnset ? Infinity : (bannedUntil ?? Infinity);
  const ban = banned ? { cause: banCause, untilMs } : undefined;
  return { task, placement, tier, ban, workload: workloads?.get(task) ?? ORDINARY_WORKLOAD };
}

export function ordersOf({ tasks, tiers, scheduler }: Desired, temperament: Temperament): Orders {
  const taken = tasks.slice(0, MAX_TASK_ENTRIES).map((task) => taskOf(task, temperament));
  return { tasks: taken, tiers, scheduler };
}

export function endsAPlacement(before: Orders, after: Orders): boolean {
  const remains = (old: SimulatedTask) =>
    after.tasks.some(({ task, placement }) => task === old.task && placement === old.placement);
  return !before.tasks.every(remains);
}

export function tierOf({ tiers }: Orders, { tier }: SimulatedTask): DesiredTier {
  const kind = tier === 'spot' ? 'spot' : 'shared';
  const described = tiers.find((one) => one.tier === tier);
  return described ?? { tier, kind, weight: 1, sliceMs: USUAL_SLICE_MS };
}

export function sliceMsOf(orders: Orders, task: SimulatedTask): number {
  const { policy, sliceMs } = orders.scheduler;
  return Math.max(1, policy === 'round_robin' ? sliceMs : tierOf(orders, task).sliceMs);
}

/** A sleeper is awake for its tasks' turns, and reports at the first wake past its interval. */
export function paceOf({ sleepMs, reportIntervalMs }: Desired, orders: Orders): Pace {
  if (sleepMs === 0) return { reportEveryMs: reportIntervalMs, awakeShare: 1 };

  const runnable = orders.tasks.filter(({ ban }) => !ban);
  const roundMs = runnable.reduce((sum, task) => sum + sliceMsOf(orders, task), 0);
  const awakeMs = WAKE_OVERHEAD_MS + orders.scheduler.roundsPerWake * roundMs;
  const wakeEveryMs = awakeMs + sleepMs;
  const wakesPerReport = Math.max(1, Math.ceil(reportIntervalMs / wakeEveryMs));
  return {
    reportEveryMs: wakesPerReport * wakeEveryMs,
    awakeShare: awakeMs / wakeEveryMs,
    wakeEveryMs,
  };
}
