import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { type FleetProgram, fleetPrograms } from '@sublet/schemas/http/programs';
import type { ApiClient } from '../system/api-client.ts';
import { StackError } from '../system/errors.ts';
import type { BuiltImage, ImageProgram } from './image.ts';

/** The programs that belong in the fleet's next image, each checked against its approved hash. */
export async function fetchFleetPrograms(
  api: ApiClient,
  fleet: string,
): Promise<(FleetProgram & ImageProgram)[]> {
  const fetched = [];
  for (const program of fleetPrograms.parse(await api.get(`/fleets/${fleet}/programs`)).programs) {
    const wasm = await api.getBytes(`/programs/${program.id}/module`);
    if (createHash('sha256').update(wasm).digest('hex') !== program.sha256) {
      throw new StackError(
        `Program ${program.id} of ${program.task} is not the module that was approved: ` +
          'its SHA-256 differs. Nothing was built.',
      );
    }
    fetched.push({ ...program, wasm });
  }
  return fetched;
}

/** This is what releases its programs, and lets devices that are flashed with it attest. */
export async function recordImage(api: ApiClient, fleet: string, image: BuiltImage): Promise<void> {
  const { target, version, digest, programs } = image;
  const bytes = await readFile(image.file);
  const file = {
    sizeBytes: bytes.length,
    sha256: createHash('sha256').update(bytes).digest('hex'),
  };
  await api.post(`/fleets/${fleet}/images`, { target, version, digest, programs, file });
}
