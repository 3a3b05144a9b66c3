import type { Stack } from '@sublet/infra/stack/stack';
import { importResult } from '@sublet/schemas/http/device-import';
import { devicePage } from '@sublet/schemas/http/devices';
import { withKey } from '../fleet/helpers.ts';
import { connectDevice } from '../support/device.ts';
import {
  clientOf,
  onOwnStack,
  peakMemoryMb,
  progress,
  rounded,
  secondsTaken,
  timed,
  watchLatency,
} from './measure.ts';

const DEVICES = 10_000;
const PROBE_GAP_MS = 100;

function deviceFile(): string {
  const rows = Array.from({ length: DEVICES }, (_, n) => {
    const mac = `24a160${n.toString(16).padStart(6, '0')}`;
    return `${mac},Board ${n},batch-${n % 10}`;
  });
  return ['MAC address,Name,Tags', ...rows].join('\r\n');
}

async function measure(stack: Stack) {
  const api = clientOf(stack);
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
  const [[answer, seconds], requests, reports] = await Promise.all([
    timed(() => api.post('/devices/import', deviceFile())).finally(() => imported.abort()),
    watchLatency(() => api.get('/devices/witness'), PROBE_GAP_MS, imported.signal),
    watchLatency(report, PROBE_GAP_MS, imported.signal),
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
    apiPeakMemoryMb: await peakMemoryMb(stack.api.pid),
  };
}

export function benchEnrol(): Promise<Record<string, number>> {
  return onOwnStack(measure);
}
