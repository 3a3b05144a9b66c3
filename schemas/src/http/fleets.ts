import { z } from 'zod';
import { id } from '../ids.ts';
import { instant } from './common.ts';
import { changesSomething, displayName, NOTHING_TO_CHANGE } from './listing.ts';

export const DEFAULT_FLEET = 'default';

export const chip = z
  .enum(['esp32', 'esp32s2', 'esp32s3', 'esp32c2', 'esp32c3', 'esp32c5', 'esp32c6', 'esp32p4'])
  .meta({ id: 'Chip' });
export type Chip = z.infer<typeof chip>;

export const fleet = z
  .object({
    id: z.string(),
    name: z.string(),
    chip,
    deviceCount: z.int().meta({ description: 'Without archived devices.' }),
    createdAt: instant,
  })
  .meta({ id: 'Fleet' });
export type Fleet = z.infer<typeof fleet>;

export const newFleet = z.strictObject({ id, name: displayName, chip: chip.default('esp32s3') });

export const fleetChange = z
  .strictObject({ name: displayName.optional(), chip: chip.optional() })
  .refine(changesSomething, NOTHING_TO_CHANGE);
