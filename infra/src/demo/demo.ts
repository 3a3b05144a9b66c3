import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_MS } from '@sublet/schemas/durations';
import { DeviceConnection } from '../simulator/connection.ts';
import { type Access, createApiClient } from '../system/api-client.ts';
import { errorMessage } from '../system/errors.ts';
import { readAssignments } from './assignments.ts';
import { installBilling } from './billing.ts';
import { installSettings, stageControl } from './control.ts';
import { DEMO_DEVICES, STAGED } from './devices.ts';
import { stageFindings } from './findings.ts';
import { claimGap, sendHistory } from './history.ts';
import { installFleet, installTenants } from './install.ts';
import { type Member, reportLive } from './live.ts';
import { type Memory, once, openMemory } from './memory.ts';
import { isHeldBack, stageNextInvoices } from './month-ends.ts';
import { stageRollout } from './rollout.ts';
import { describeSignIns, installUsers } from './sign-ins.ts';
import { runVirtualDevices } from './virtual/run.ts';

const RETRY_HISTORY_MS = 30 * SECOND_MS;

function membersOf({ credentials }: Memory, mqttUrl: string): Member[] {
  return DEMO_DEVICES.flatMap((device) => {
    const { id } = device;
    const own = credentials.value[id];
    if (!own || id === STAGED.neverSeen) return [];
    return { device, connection: new DeviceConnection(mqttUrl, { id, credentials: own }) };
  });
}

/** Installs whatever of the demo is missing, then runs its devices for good. */
export async function runDemo(dataDir: string, access: Access): Promise<void> {
  const api = createApiClient(access);
  const memory = await openMemory(dataDir, Date.now());
  await memory.progress.save();

  await once(memory, 'users', async () => {
    await installTenants(api);
    await installUsers(api, memory);
  });
  console.log(await describeSignIns(api, memory));
  await once(memory, 'fleet', () => installFleet(api, memory));
  await once(memory, 'settings', () => installSettings(api));
  await once(memory, 'billing', () => installBilling(api, memory));

  const assignments = await readAssignments(api);
  const members = membersOf(memory, access.mqttUrl).filter(({ device }) =>
    assignments.has(device.id),
  );
  const startMs = await claimGap(memory, assignments, Date.now());
  // After the history is claimed, so that these bans do not reach back into it.
  await once(memory, 'control', () => stageControl(api));

  async function fillInThePast(): Promise<void> {
    for (;;) {
      const senders = members.filter(({ device }) => !isHeldBack(memory, device.id));
      await sendHistory(senders, memory);
      const hasInvoiced = await stageNextInvoices(api, memory, senders).catch((error: unknown) => {
        console.error(errorMessage(error));
        return false;
      });
      if (!hasInvoiced) await sleep(RETRY_HISTORY_MS);
    }
  }

  console.log("The demo's devices are simulated. Their history fills in, newest first.");
  const findings = once(memory, 'findings', () => stageFindings(members, startMs));
  await Promise.all([
    reportLive(members, memory, startMs),
    findings.then(fillInThePast),
    findings.then(() => once(memory, 'rollout', () => stageRollout(api, memory))),
    runVirtualDevices({ api, memory, dataDir, mqttUrl: access.mqttUrl }),
  ]);
}
