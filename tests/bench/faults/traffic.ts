import { setImmediate as letOthersRun, setTimeout as sleep } from 'node:timers/promises';
import type { Report } from '@sublet/schemas/mqtt/report';
import { type Devices, ROUND_MS } from './devices.ts';
import type { Gateway } from './gateway.ts';

const POLL_MS = 5;
const REPORTS_PER_TURN = 200;

export interface Flow {
  gateway: Gateway;
  /** Whether the gateway may send another report now. */
  hasRoom: () => boolean;
  signal: AbortSignal;
}

export async function waitFor(isSo: () => boolean, signal: AbortSignal): Promise<void> {
  while (!isSo()) await sleep(POLL_MS, undefined, { signal });
}

/** Acts out the rounds from `startMs`, and resolves once every device has its acknowledgements. */
export async function runDevices(
  { relayed, direct }: Devices,
  { rounds, startMs }: { rounds: number; startMs: number },
  { gateway, hasRoom, signal }: Flow,
): Promise<void> {
  async function relay(deviceId: string, reports: Report[]): Promise<void> {
    for (const report of reports) {
      if (gateway.sent % REPORTS_PER_TURN === 0) await letOthersRun();
      await waitFor(hasRoom, signal);
      gateway.send(deviceId, report);
    }
  }

  for (let round = 1; round <= rounds; round++) {
    const timeMs = startMs + round * ROUND_MS;
    const directSteps = direct.map(async ({ rig, member }) => {
      member.beginRound(round);
      await rig.reportAt(timeMs);
      await rig.connection.repeatUnanswered();
    });
    for (const member of relayed) {
      member.beginRound(round);
      await relay(member.id, member.device.runUntil(timeMs).reports);
    }
    await Promise.all(directSteps);
  }

  await Promise.all(direct.map(({ rig }) => rig.finish(signal)));
  await waitFor(() => gateway.waiting === 0, signal);
  signal.throwIfAborted();
}
