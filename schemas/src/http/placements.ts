import { z } from 'zod';
import { deviceId, id } from '../ids.ts';
import { instant, instantInput, pageQuery } from './common.ts';
import { presence } from './device-state.ts';
import { deviceSelection } from './devices.ts';

/** A report has room for 64 task entries. */
export const MAX_OPEN_PLACEMENTS = 64;

export const placementId = z.string().regex(/^\d{1,18}$/, "must be a placement's number");

export const placement = z
  .object({
    id: z.string(),
    task: z.string(),
    tier: z.string().meta({ description: "The task's present tier." }),
    tenant: z.string(),
    tenantName: z.string(),
    colourIndex: z.int().meta({ description: "The tenant's." }),
    device: z.string(),
    presence,
    banned: z.boolean().meta({ description: 'It is open, and the device reports it banned.' }),
    pending: z.boolean().meta({ description: 'Its device has yet to confirm its last change.' }),
    since: instant,
    until: instant.nullable(),
  })
  .meta({ id: 'Placement' });
export type Placement = z.infer<typeof placement>;

export const placementQuery = pageQuery.extend({
  task: id.optional(),
  device: deviceId.optional(),
  tenant: id.optional(),
  state: z.enum(['open', 'all']).default('open'),
});
export type PlacementQuery = z.infer<typeof placementQuery>;

const since = instantInput.optional().meta({
  description: 'By default now. From the year 2000 to 5 minutes ahead.',
});

export const newPlacement = z.object({ task: id, device: deviceId, since });

export const bulkPlacementChange = z.discriminatedUnion('action', [
  z.strictObject({ action: z.literal('place'), task: id, devices: deviceSelection, since }),
  z.strictObject({ action: z.literal('remove'), task: id, devices: deviceSelection }),
]);
