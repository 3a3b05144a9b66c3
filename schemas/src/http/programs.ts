import { z } from 'zod';
import { programId } from '../ids.ts';

/** With its custom sections, which may hold debugging information. */
export const MAX_MODULE_BYTES = 2 * 1024 * 1024;

export const target = z.enum(['esp32s3', 'esp32c3', 'esp32c6', 'linux']).meta({ id: 'Target' });
export type Target = z.infer<typeof target>;

/** A program that belongs in a fleet's next image. */
export const fleetProgram = z.object({ id: programId, task: z.string(), sha256: z.string() });
export type FleetProgram = z.infer<typeof fleetProgram>;
