import { MINUTE_MS, SECOND_MS } from '@sublet/schemas/durations';
import type { Report, TaskEntry } from '@sublet/schemas/mqtt/report';
import { SIMULATED_SERVICES } from '../simulator/updates/updater.ts';
import { type DemoDevice, STAGED } from './devices.ts';
import type { Member } from './live.ts';

const ACK_PATIENCE_MS = 20 * SECOND_MS;
const SPAN_MS = 5 * MINUTE_MS;

const CUT_OFF_REPORT = '{"epoch":"5d1c09e27be4a630","seq":812,"elapsedMs":4871022,"tasks":[{"ta';

/** Each list is one short epoch, with a report for each entry. */
const DOUBTFUL_USAGE: Record<string, TaskEntry[]> = {
  // A task that was never placed there.
  'demo-street-12': [{ task: 'demo-load-metering', tier: 'priority', ticks: 48_200 }],
  'demo-street-13': [{ task: 'demo-load-metering', tier: 'priority', ticks: 51_750 }],
  // A tier that the task was never given.
  'demo-street-25': [{ task: 'demo-air-quality', tier: 'deadline', ticks: 36_900 }],
  // More ticks than five minutes hold.
  'demo-buildings-05': [{ task: 'demo-load-metering', tier: 'priority', ticks: 7_340_000 }],
  // A counter that falls.
  'demo-buildings-11': [
    { task: 'demo-smoke-alert', tier: 'deadline', ticks: 9100 },
    { task: 'demo-smoke-alert', tier: 'deadline', ticks: 0 },
  ],
};

function stagedReports({ id, firstImage }: DemoDevice, timeMs: number): Report[] {
  if (STAGED.offline.includes(id)) {
    const epoch = 'demo-last-words';
    const { chip, version, digest } = firstImage;
    const firmware = { chip, version, digest, takesUpdates: true };
    const inventory = { firmware, tasks: [], services: SIMULATED_SERVICES };
    return [{ epoch, seq: 1, elapsedMs: 0, time: timeMs, tasks: [], inventory, ack: true }];
  }
  return (DOUBTFUL_USAGE[id] ?? []).map((entry, index, all) => ({
    epoch: 'demo-doubtful',
    seq: index + 1,
    elapsedMs: (index + 1) * SPAN_MS,
    time: timeMs - (all.length - 1 - index) * SPAN_MS,
    tasks: [entry],
    final: true,
    ack: true,
  }));
}

/** Sends what an operator should come across. The epochs are fixed, so a repeat adds no usage. */
export async function stageFindings(members: Member[], timeMs: number): Promise<void> {
  const patience = AbortSignal.timeout(ACK_PATIENCE_MS);
  await Promise.all(
    members.map(async ({ device, connection }) => {
      const { id } = device;
      if (id === STAGED.garbled) await connection.publish([CUT_OFF_REPORT]);
      await connection.send(stagedReports(device, timeMs));
      await connection.settle(patience);
      if (STAGED.offline.includes(id)) connection.drop();
    }),
  );
}
