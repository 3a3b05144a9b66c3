import { setTimeout as sleep } from 'node:timers/promises';
import type { Stack } from '@sublet/infra/stack/stack';
import { startTemporaryStack } from '@sublet/infra/stack/temporary';
import { importResult } from '@sublet/schemas/http/device-import';
import { devicePage } from '@sublet/schemas/http/devices';
import { withKey } from '../fleet/helpers.ts';
import { createClient } from '../support/client.ts';
import { connectDevice } from '../support/device.ts';
import { peakMemoryMb, progress, rounded, secondsTaken } from './measure.ts';

const DEVICES = 10_000;
const PROBE_EVERY_MS = 100;

function deviceFile(): string {
  const rows = Array.from({ length: DEVICES }, (_, n) => {
    const mac = `24a160${n.toString(16).padStart(6, '0')}`;
    return `${mac},Board ${n},batch-${n % 10}`;
  });
  return ['MAC address,Name,Tags', ...rows].join('\r\n');
}

/** Times `probe` again and again until the signal aborts. */
async function watchLatency(probe: () => Promise<unknown>, signal: AbortSignal) {
  const latenciesMs: number[] = [];
  while (!signal.aborted) {
    latenciesMs.push(1000 * (await secondsTaken(probe)));
    await sleep(PROBE_EVERY_MS);
  }
  latenciesMs.sort((a, b) => a - b);
  return {
    medianMs: rounded(latenciesMs[Math.floor(latenciesMs.length / 2)] ?? NaN),
    worstMs: rounded(latenciesMs.at(-1) ?? NaN),
  };
}

async function measure({ access, api: apiProcess }: Stack) {
  const api = createClient(() => access.url, access.token);
  const witness = withKey(await api.post('/devices', { id: 'witness' }));
  const device = await connectDevice(witness.mqttUrl, witness);

  let seq = 0;
  function report(): Promise<void> {
    seq += 1;
    const next = { epoch: 'bench', seq, elapsedMs: seq, tasks: [] };
    return device.report(next);
  }

  progress(`Importing ${DEVICES} devices while another reports and is read`);
  const imported = new AbortController();
  let answer: unknown;
  const [seconds, requests, reports] = await Promise.all([
    secondsTaken(async () => {
      answer = await api.post('/devices/import', deviceFile());
    }).finally(() => imported.abort()),
    watchLatency(() => api.get('/devices/witness'), imported.signal),
    watchLatency(report, imported.signal),
  ]);

  const { total } = devicePage.parse(await api.get('/devices?limit=1'));
  if (importResult.parse(answer).devices.length !== DEVICES || total !== DEVICES + 1) {
    throw new Error('The import did not enrol every device');
  }

  progress('Revoking the reporting device');
  const revocationSeconds = await secondsTaken(() =>
    Promise.all([
      new Promise<void>((resolve) => device.client.once('close', resolve)),
      api.post('/devices/witness/revoke'),
    ]),
  );

  return {
    devices: DEVICES,
    seconds: rounded(seconds, 1),
    devicesPerSecond: rounded(DEVICES / seconds),
    requestMedianMs: requests.medianMs,
    requestWorstMs: requests.worstMs,
    reportAckMedianMs: reports.medianMs,
    reportAckWorstMs: reports.worstMs,
    revocationSeconds: rounded(revocationSeconds, 2),
    apiPeakMemoryMb: await peakMemoryMb(apiProcess.pid),
  };
}

export async function benchEnrol(): Promise<Record<string, number>> {
  const stack = await startTemporaryStack();
  try {
    return await measure(stack);
  } finally {
    await stack.stop();
  }
}
