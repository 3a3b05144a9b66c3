import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { credentials } from '@sublet/schemas/http/certificates';
import { fleetPrograms } from '@sublet/schemas/http/programs';
import { buildVirtualDevice } from '../../firmware/build-linux.ts';
import { writeIdentity } from '../../firmware/device-identity.ts';
import { fetchFleetPrograms, recordImage } from '../../firmware/fleet-programs.ts';
import { findHostToolchain } from '../../firmware/toolchain.ts';
import { VirtualDevice } from '../../firmware/virtual-device.ts';
import { type ApiClient, ApiRefusal } from '../../simulator/api-client.ts';
import { MINUTE_MS, SECOND_MS } from '../../simulator/time.ts';
import { errorMessage } from '../../system/errors.ts';
import { type Memory, once } from '../memory.ts';
import { VIRTUAL_FLEETS, type VirtualFleet } from './fleets.ts';
import { installVirtualFleets } from './install.ts';

const CHECK_INTERVAL_MS = 5 * SECOND_MS;
const PAUSE_AFTER_FAILURE_MS = MINUTE_MS;

interface Demo {
  api: ApiClient;
  memory: Memory;
  dataDir: string;
  mqttUrl: string;
}

function imageFile({ dataDir }: Demo, fleet: string): string {
  return join(dataDir, 'demo/images', fleet);
}

/** Does what `sublet firmware build` does, if the fleet's programs have changed. True if it did. */
async function releasePrograms(demo: Demo, fleet: string): Promise<boolean> {
  const { api, memory } = demo;
  const { images } = memory.progress.value;
  const outFile = imageFile(demo, fleet);
  const wanted = fleetPrograms.parse(await api.get(`/fleets/${fleet}/programs`)).programs;
  const idsOf = (programs: { id: string }[]) => programs.map(({ id }) => id);
  if (existsSync(outFile) && isDeepStrictEqual(idsOf(wanted), images[fleet])) return false;

  const programs = await fetchFleetPrograms(api, fleet);
  const version = `demo-${new Date().toISOString().slice(0, 19).replace(/[-:]/g, '')}`;
  await recordImage(api, fleet, await buildVirtualDevice({ programs, version, outFile }));
  images[fleet] = idsOf(programs);
  await memory.progress.save();
  return true;
}

async function provision(demo: Demo, fleet: VirtualFleet): Promise<VirtualDevice[]> {
  const devices: VirtualDevice[] = [];
  for (const { id } of fleet.devices) {
    const own = credentials.required().safeParse(demo.memory.credentials.value[id]).data;
    if (!own) continue;
    const dir = join(demo.dataDir, 'demo/virtual', id);
    // At each start, as the broker's address may have changed.
    await writeIdentity(dir, { id, brokerUrl: demo.mqttUrl, ...own });

    const device = new VirtualDevice({ image: imageFile(demo, fleet.id), dir });
    device.on('crash', (description) => console.error(`${id} crashed: ${description}`));
    device.on('off', (error) => error && console.error(`${id}: ${error.message}`));
    devices.push(device);
  }
  return devices;
}

/** It also restarts a device that found its folder still held by the last run's. */
async function keepRunning(demo: Demo, fleet: string, devices: VirtualDevice[]): Promise<never> {
  for (;;) {
    await sleep(CHECK_INTERVAL_MS);
    try {
      if (await releasePrograms(demo, fleet)) await Promise.all(devices.map((one) => one.stop()));
    } catch (error) {
      const isDeleted = error instanceof ApiRefusal && error.status === 404;
      if (!isDeleted) console.error(`No new image for ${fleet}. ${errorMessage(error)}`);
      await sleep(PAUSE_AFTER_FAILURE_MS);
    }
    for (const device of devices) if (device.state === 'off') device.start();
  }
}

async function prepare(demo: Demo) {
  await once(demo.memory, 'virtual-fleets', async () => {
    // First, so that a machine that cannot build is left with no devices that never report.
    await findHostToolchain();
    await installVirtualFleets(demo.api, demo.memory);
  });
  const fleets = [];
  for (const fleet of VIRTUAL_FLEETS) {
    if (!existsSync(imageFile(demo, fleet.id))) await releasePrograms(demo, fleet.id);
    fleets.push({ id: fleet.id, devices: await provision(demo, fleet) });
  }
  return fleets;
}

/** Runs for good, or says why it cannot and returns. The devices end with this process. */
export async function runVirtualDevices(demo: Demo): Promise<void> {
  const fleets = await prepare(demo).catch((error: unknown) => {
    const [cause] = errorMessage(error).split('\n');
    console.log(`The demo goes on without virtual devices. ${cause ?? ''}`);
    console.error(error);
  });
  if (!fleets) return;

  const all = fleets.flatMap(({ devices }) => devices);
  for (const device of all) device.start();
  console.log(`${all.length} virtual devices run the real firmware, from demo-virtual-01 on.`);
  await Promise.all(fleets.map(({ id, devices }) => keepRunning(demo, id, devices)));
}
