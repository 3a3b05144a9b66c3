import { HOUR_MS } from '@sublet/schemas/durations';
import { usage } from '@sublet/schemas/http/usage';
import type { ApiClient } from '../system/api-client.ts';
import { formatTable } from '../system/table.ts';
import type { FleetPlan } from './fleet-plan.ts';
import type { Fault, Rig } from './rig.ts';

interface Totals {
  trueTicks: string;
  countedTicks: string;
}

export interface Outcome extends Totals {
  fleet: string;
  devices: number;
  reports: number;
  faults: Partial<Record<Fault, number>>;
  unansweredDevices: number;
  tasks: (Totals & { task: string })[];
  exact: boolean;
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

function faultsOf(rigs: Rig[]): Outcome['faults'] {
  const totals: Outcome['faults'] = {};
  for (const [fault, count] of rigs.flatMap(({ faults }) => [...faults])) {
    totals[fault] = (totals[fault] ?? 0) + count;
  }
  return totals;
}

/** Sets what the devices know they ran beside what Sublet counted. */
export async function compareTotals(
  api: ApiClient,
  run: { plan: FleetPlan; rigs: Rig[]; startMs: number; unansweredDevices: number },
): Promise<Outcome> {
  const { plan, rigs, startMs, unansweredDevices } = run;
  const counted = usage.parse(
    await api.get('/usage', {
      from: new Date(startMs).toISOString(),
      to: new Date(Date.now() + HOUR_MS).toISOString(),
      fleet: plan.id,
      groupBy: 'task',
      limit: String(plan.tasks.length),
    }),
  );

  const tasks = plan.tasks.map(({ task }) => ({
    task,
    trueTicks: String(sum(rigs.map(({ device }) => device.trueTicks.get(task) ?? 0))),
    countedTicks: counted.series.find(({ key }) => key === task)?.ticks ?? '0',
  }));
  const total = {
    trueTicks: String(sum(tasks.map(({ trueTicks }) => Number(trueTicks)))),
    countedTicks: counted.total.ticks,
  };
  const agree = [...tasks, total].every((row) => row.trueTicks === row.countedTicks);

  return {
    fleet: plan.id,
    devices: rigs.length,
    reports: sum(rigs.map(({ reportCount }) => reportCount)),
    faults: faultsOf(rigs),
    unansweredDevices,
    tasks,
    ...total,
    exact: agree && unansweredDevices === 0,
  };
}

function verdictOf({ exact, unansweredDevices }: Outcome): string {
  if (exact) return 'Sublet counted exactly what ran.';
  if (unansweredDevices > 0) return `${unansweredDevices} devices never got their last ack.`;
  return 'The totals differ.';
}

export function describeOutcome(outcome: Outcome): string {
  const grouped = (ticks: string) => BigInt(ticks).toLocaleString('en');
  const rows = [...outcome.tasks, { ...outcome, task: 'Total' }].map((row) => [
    row.task,
    grouped(row.trueTicks),
    grouped(row.countedTicks),
  ]);
  const faults = Object.entries(outcome.faults).map(([fault, count]) => `${fault} ${count}`);

  return [
    formatTable([['Task', 'True ticks', 'Counted ticks'], ...rows], 'right'),
    '',
    `${outcome.reports} reports from ${outcome.devices} devices.`,
    `Faults: ${faults.sort().join(', ') || 'none'}.`,
    verdictOf(outcome),
  ].join('\n');
}
