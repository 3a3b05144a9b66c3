// The demo does the part of `sublet firmware build --upload`. Rolling out is left to the operator.
import { existsSync } from 'node:fs';
import { readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { fleetPrograms } from '@sublet/schemas/http/programs';
import { buildVirtualDevice, CRASH_AT_BOOT } from '../../firmware/build-linux.ts';
import { fetchFleetPrograms, recordImage } from '../../firmware/fleet-programs.ts';
import { type ApiClient, ApiRefusal } from '../../system/api-client.ts';
import { FIRST_VERSION } from '../devices.ts';
import { type Memory, once } from '../memory.ts';
import { publish } from '../signing.ts';
import { VIRTUAL_FLEETS } from './fleets.ts';

export interface Builder {
  api: ApiClient;
  memory: Memory;
  dataDir: string;
}

interface Build {
  version: string;
  notes: string;
  /** Those whose programs it holds. */
  fleets: string[];
  extraSources?: string[];
}

/** The virtual fleets that a user has not deleted, and their approved programs. */
async function readWanted(api: ApiClient) {
  const fleets: string[] = [];
  const programs = new Set<string>();
  for (const { id } of VIRTUAL_FLEETS) {
    try {
      const listed = fleetPrograms.parse(await api.get(`/fleets/${id}/programs`));
      for (const program of listed.programs) programs.add(program.id);
      fleets.push(id);
    } catch (error) {
      if (!(error instanceof ApiRefusal && error.status === 404)) throw error;
    }
  }
  return { fleets, programs: [...programs].sort() };
}

/** One image serves all the fleets, so that no release takes a program away from one of them. */
async function release({ api, memory, dataDir }: Builder, { fleets, notes, ...build }: Build) {
  const fetched = await Promise.all(fleets.map((fleet) => fetchFleetPrograms(api, fleet)));
  const programs = [...new Map(fetched.flat().map((program) => [program.id, program])).values()];
  const outFile = join(dataDir, 'demo/images/latest.bin');
  const trustedKeys = [memory.releaseKey];
  const image = await buildVirtualDevice({ ...build, programs, trustedKeys, outFile });
  for (const fleet of fleets) await recordImage(api, fleet, image);

  try {
    await publish(api, memory.releaseKey, await readFile(image.file), notes);
    return { file: image.file, isUploaded: true };
  } catch (error) {
    // Building it again would not help if, say, a user has retired the demo's key.
    if (!(error instanceof ApiRefusal && [409, 422].includes(error.status))) throw error;
    console.log(`The demo cannot release ${build.version}. ${error.message}`);
    return { file: image.file, isUploaded: false };
  }
}

/** Gives its file. It is built only once, since another would be flashed over the devices' slots. */
export async function ensureFactoryImage(builder: Builder): Promise<string> {
  const factoryFile = join(builder.dataDir, 'demo/images/factory.bin');
  if (existsSync(factoryFile)) return factoryFile;

  const { fleets } = await readWanted(builder.api);
  const notes = 'What the virtual devices began with';
  const { file } = await release(builder, { version: FIRST_VERSION, notes, fleets });
  await rename(file, factoryFile);
  return factoryFile;
}

/** Makes the two releases to try, and from then on another whenever the approved programs change. */
export async function keepReleasesReady(builder: Builder): Promise<void> {
  const { api, memory } = builder;
  await once(memory, 'crashing-release', async () => {
    await release(builder, {
      version: '1.0.1-demo-crashes-at-boot',
      notes: 'Roll it out to the virtual devices, and watch the canary fall back',
      fleets: [],
      extraSources: [CRASH_AT_BOOT],
    });
  });

  const { fleets, programs } = await readWanted(api);
  const last = memory.progress.value.virtualRelease;
  const isSame = last !== undefined && isDeepStrictEqual(programs, last.programs);
  if (isSame && !last.isPending) return;

  // Saved first, so that a demo that is killed cannot give this number to other programs too.
  const minor = isSame ? last.minor : (last?.minor ?? 0) + 1;
  memory.progress.value.virtualRelease = { minor, programs, isPending: true };
  await memory.progress.save();

  const version = `1.${minor}.0-demo`;
  const notes = 'For the virtual devices, with the programs that were approved when it was built';
  const { isUploaded } = await release(builder, { version, notes, fleets });
  memory.progress.value.virtualRelease = { minor, programs };
  await memory.progress.save();
  if (isUploaded) console.log(`Release ${version} is ready to roll out to the virtual devices.`);
}
