import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Database } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import type { Credentials } from '@sublet/schemas/http/certificates';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { rounded, secondsTaken, until, watchLatency } from '../measure.ts';
import { type HeldDevice, TASK } from './held-device.ts';

const WINDOW_MS = 10_000;
const PROBE_GAP_MS = 20;
/** So that the flooder ends by itself even if it is never cut off. */
const MAX_FLOOD_MESSAGES = 3_000_000;

function ackLatencies(probe: HeldDevice) {
  return watchLatency(() => probe.report(), PROBE_GAP_MS, AbortSignal.timeout(WINDOW_MS));
}

/** Mosquitto's own client in a process of its own, which is far faster than any board. */
async function startFlooder({ dataDir, access }: Stack, id: string, credentials: Credentials) {
  const flags = { '--cafile': 'ca', '--cert': 'cert', '--key': 'key' } as const;
  const args = ['-L', `${access.mqttUrl}/${deviceTopic(id, 'report')}`];
  for (const [flag, part] of Object.entries(flags)) {
    const file = join(dataDir, `flooder-${part}.pem`);
    await writeFile(file, credentials[part] ?? '', { mode: 0o600 });
    args.push(flag, file);
  }
  const tasks = [{ task: TASK, tier: 'standard', ticks: 0 }];
  const report = JSON.stringify({ epoch: 'flood', seq: 1, elapsedMs: 1000, tasks, ack: true });
  args.push('--repeat', String(MAX_FLOOD_MESSAGES), '-m', report);

  const flooder = spawn(join(dataDir, 'bin/mosquitto_pub'), args, { stdio: 'ignore' });
  await once(flooder, 'spawn');
  return flooder;
}

/** One device's wait for its acks, in ten quiet seconds and in the ten from a flood's start. */
export async function measureFlood(
  stack: Stack,
  db: Database,
  probe: HeldDevice,
  { id, credentials }: { id: string; credentials: Credentials },
) {
  const quiet = await ackLatencies(probe);
  const enforced = db
    .selectFrom('device_suspensions')
    .select('device_id')
    .where('device_id', '=', id)
    .where('enforced_at', 'is not', null);

  const flooder = await startFlooder(stack, id, credentials);
  try {
    const [flooded, cutOffSeconds] = await Promise.all([
      ackLatencies(probe),
      secondsTaken(() => until(async () => (await enforced.execute()).length > 0, 50)),
    ]);
    return {
      quietAckMedianMs: quiet.medianMs,
      quietAckWorstMs: quiet.worstMs,
      floodAckMedianMs: flooded.medianMs,
      floodAckWorstMs: flooded.worstMs,
      flooderCutOffSeconds: rounded(cutOffSeconds, 1),
    };
  } finally {
    flooder.kill('SIGKILL');
  }
}
