import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS, SECOND_MS } from '@sublet/schemas/durations';
import { credentials } from '@sublet/schemas/http/certificates';
import { writeIdentity } from '../../firmware/device-identity.ts';
import { findHostToolchain } from '../../firmware/toolchain.ts';
import { VirtualDevice } from '../../firmware/virtual-device.ts';
import { errorMessage } from '../../system/errors.ts';
import { once } from '../memory.ts';
import { VIRTUAL_FLEETS } from './fleets.ts';
import { installVirtualFleets } from './install.ts';
import { type Builder, ensureFactoryImage, keepReleasesReady } from './releases.ts';

const CHECK_PROGRAMS_MS = 2 * SECOND_MS;
const CHECK_POWER_MS = 5 * SECOND_MS;
const PAUSE_AFTER_FAILURE_MS = MINUTE_MS;

interface Demo extends Builder {
  mqttUrl: string;
}

async function provision(demo: Demo, image: string): Promise<VirtualDevice[]> {
  const devices: VirtualDevice[] = [];
  for (const { id } of VIRTUAL_FLEETS.flatMap((fleet) => fleet.devices)) {
    const own = credentials.required().safeParse(demo.memory.credentials.value[id]).data;
    if (!own) continue;
    const dir = join(demo.dataDir, 'demo/virtual', id);
    // At each start, as the broker's address may have changed.
    await writeIdentity(dir, { id, brokerUrl: demo.mqttUrl, ...own });

    const device = new VirtualDevice({ image, dir });
    device.on('crash', (description) => console.error(`${id} crashed: ${description}`));
    device.on('off', (error) => error && console.error(`${id}: ${error.message}`));
    devices.push(device);
  }
  return devices;
}

/** A device may find its folder still held by the last run's, and so has to be started again. */
async function keepPowered(devices: VirtualDevice[]): Promise<never> {
  for (;;) {
    for (const device of devices) if (device.state === 'off') device.start();
    await sleep(CHECK_POWER_MS);
  }
}

async function keepReleasing(demo: Demo): Promise<never> {
  for (;;) {
    try {
      await keepReleasesReady(demo);
      await sleep(CHECK_PROGRAMS_MS);
    } catch (error) {
      console.error(`No new release for the virtual devices. ${errorMessage(error)}`);
      await sleep(PAUSE_AFTER_FAILURE_MS);
    }
  }
}

async function prepare(demo: Demo): Promise<VirtualDevice[]> {
  await once(demo.memory, 'virtual-fleets', async () => {
    // First, so that a machine that cannot build is left with no devices that never report.
    await findHostToolchain();
    await installVirtualFleets(demo.api, demo.memory);
  });
  return provision(demo, await ensureFactoryImage(demo));
}

/** Runs for good, or says why it cannot and returns. The devices end with this process. */
export async function runVirtualDevices(demo: Demo): Promise<void> {
  const devices = await prepare(demo).catch((error: unknown) => {
    const [cause] = errorMessage(error).split('\n');
    console.log(`The demo goes on without virtual devices. ${cause ?? ''}`);
    console.error(error);
  });
  if (!devices) return;

  console.log(`${devices.length} virtual devices run the real firmware, from demo-virtual-01 on.`);
  await Promise.all([keepPowered(devices), keepReleasing(demo)]);
}
