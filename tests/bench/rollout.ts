import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '@sublet/api/platform/database';
import { type Member, rigFleet } from '@sublet/infra/simulator/fleet';
import { type FleetPlan, planFleet } from '@sublet/infra/simulator/fleet-plan';
import { compareTotals, describeOutcome } from '@sublet/infra/simulator/outcome';
import type { Rig } from '@sublet/infra/simulator/rig';
import type { Stack } from '@sublet/infra/stack/stack';
import { type ApiClient, createApiClient } from '@sublet/infra/system/api-client';
import { inParallel } from '@sublet/infra/system/in-parallel';
import {
  type Rollout,
  rollout,
  rolloutDevicePage,
  rolloutPreview,
} from '@sublet/schemas/http/rollouts';
import { untilDesiredStatePublished } from './fleet.ts';
import { onOwnStack, peakMemoryMb, progress, rounded, secondsTaken, until } from './measure.ts';
import { NEW_IMAGE, OLD_IMAGE, releaseNewImage } from './release.ts';

const DEVICES = Number(process.env.BENCH_DEVICES ?? 1000);
const FILLER_BYTES = 1024 * 1024;
const FALLBACK_SHARE = 0.02;
const TICK_MS = 200;
const ACK_PATIENCE_MS = 60_000;
/** After the canary all download at once, which is the most that the API can be asked to hold. */
const SETTINGS = {
  canary: 1,
  waves: [100],
  maxConcurrent: 2000,
  soakSeconds: 0,
  failurePercent: 100,
};

/** Awake and on good links, so that the time is the server's and not a sleeper's. */
function planSteadyFleet() {
  const plan = planFleet('bench', { devices: DEVICES, tenants: 2, seed: '1', intervalMs: 60_000 });
  for (const device of plan.devices) {
    device.linkFaultRate = 0;
    device.profile = { ...device.profile, awakeShare: 1, rebootsPerDay: 0, powerLossesPerDay: 0 };
  }
  return plan;
}

async function keepTicking(rig: Rig, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    await rig.tick(Date.now());
    await sleep(TICK_MS);
  }
}

function trueStateOf({ updates }: Rig): string {
  const flash = updates?.updater.flash;
  if (flash?.failure) return `failed ${flash.failure.reason}`;
  return flash?.image.digest === NEW_IMAGE.digest ? 'updated' : 'untouched';
}

async function requireTrueStates(api: ApiClient, id: string, members: Member[]): Promise<void> {
  const recorded = new Map<string, string>();
  let cursor: string | null = null;
  do {
    const query: Record<string, string> = { limit: '200', ...(cursor !== null && { cursor }) };
    const page = rolloutDevicePage.parse(await api.get(`/rollouts/${id}/devices`, query));
    for (const { device, state, reason } of page.items) {
      recorded.set(device, state === 'failed' ? `failed ${String(reason)}` : state);
    }
    cursor = page.nextCursor;
  } while (cursor !== null);

  const wrong = members
    .filter((member) => recorded.get(member.id) !== trueStateOf(member.rig))
    .map(
      ({ id, rig }) => `${id} is ${trueStateOf(rig)}, and recorded as ${String(recorded.get(id))}`,
    );
  if (wrong.length > 0) throw new Error(`${wrong.length} devices differ:\n${wrong.join('\n')}`);
}

async function requireExactUsage(
  api: ApiClient,
  run: { plan: FleetPlan; rigs: Rig[]; startMs: number },
) {
  const patience = AbortSignal.timeout(ACK_PATIENCE_MS);
  const answered = await Promise.all(run.rigs.map((rig) => rig.finish(patience)));
  const unansweredDevices = answered.filter((isAnswered) => !isAnswered).length;
  const outcome = await compareTotals(api, { ...run, unansweredDevices });
  if (!outcome.exact) throw new Error(describeOutcome(outcome));
}

function isFinished({ state, counts }: Rollout): boolean {
  return state === 'completed' && counts.updated + counts.failed === counts.total;
}

async function follow(api: ApiClient, id: string, isReached: (rollout: Rollout) => boolean) {
  const read = async () => rollout.parse(await api.get(`/rollouts/${id}`));
  await until(async () => {
    const current = await read();
    if (current.state === 'halted') throw new Error(`It halted. ${String(current.haltReason)}`);
    return isReached(current);
  }, TICK_MS);
  return read();
}

async function rollOut(stack: Stack, members: Member[], releaseId: string, imageBytes: number) {
  const api = createApiClient(stack.access);
  const body = { release: releaseId, devices: { filter: { fleet: 'bench' } }, settings: SETTINGS };
  const online = async () => rolloutPreview.parse(await api.post('/rollouts/preview', body)).online;
  await until(async () => (await online()) === DEVICES, 500);
  const heardBytes = () =>
    members.reduce((sum, { rig }) => sum + (rig.updates?.heardBytes ?? 0), 0);

  progress(`Rolling out ${imageBytes} bytes`);
  const beganMs = performance.now();
  const { id } = rollout.parse(await api.post('/rollouts', body));
  const halfBytes = (DEVICES * imageBytes) / 2;
  await follow(api, id, () => heardBytes() >= halfBytes);

  progress('Killing the API, with half of the bytes served');
  const firstPeakMb = await peakMemoryMb(stack.api.pid);
  await stack.api.kill();
  const apiDownSeconds = await secondsTaken(() => stack.api.start());

  const { counts } = await follow(api, id, isFinished);
  const seconds = (performance.now() - beganMs) / 1000;

  await requireTrueStates(api, id, members);
  return {
    devices: DEVICES,
    imageBytes,
    seconds: rounded(seconds, 1),
    apiDownSeconds: rounded(apiDownSeconds, 1),
    bytesServed: heardBytes(),
    confirmed: counts.updated,
    failed: counts.failed,
    apiPeakMemoryMb: Math.max(firstPeakMb, await peakMemoryMb(stack.api.pid)),
  };
}

async function measure(stack: Stack, db: Database) {
  const api = createApiClient(stack.access);
  const { id, releaseKeys, imageBytes } = await releaseNewImage(api, FILLER_BYTES);

  progress(`Connecting ${DEVICES} devices`);
  const plan = planSteadyFleet();
  const startMs = Date.now();
  const firmware = { image: OLD_IMAGE, releaseKeys, fallbackShare: FALLBACK_SHARE };
  const members = await rigFleet(stack.access, plan, { firmware, startMs });
  const rigs = members.map(({ rig }) => rig);
  await untilDesiredStatePublished(db);

  const stopping = new AbortController();
  try {
    await inParallel(rigs, 32, (rig) => rig.wake(Date.now()));
    const ticking = Promise.all(rigs.map((rig) => keepTicking(rig, stopping.signal)));
    const result = await rollOut(stack, members, id, imageBytes);
    stopping.abort();
    await ticking;

    await requireExactUsage(api, { plan, rigs, startMs });
    return result;
  } finally {
    stopping.abort();
    await Promise.all(rigs.map(({ connection }) => connection.close()));
  }
}

export function benchRollout(): Promise<Record<string, number>> {
  return onOwnStack(measure);
}
