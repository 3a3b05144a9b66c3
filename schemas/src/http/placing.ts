import { z } from 'zod';
import { id } from '../ids.ts';
import { instant, pageQuery, queryFlag, wholeBetween } from './common.ts';
import { changesSomething, NOTHING_TO_CHANGE } from './listing.ts';
import { MAX_OPEN_PLACEMENTS } from './placements.ts';

export const MAX_DEVICE_BYTES = 1024 * 1024 * 1024;
export const MAX_STANDING_PLACEMENTS = 1000;

export const fleetCapacity = z
  .object({
    taskSlots: z.int(),
    memoryBytes: z.int().nullable().meta({ description: "For tasks' stacks and memory." }),
    openToRequests: z.boolean(),
    mostSlotsUsed: z.int().meta({ description: 'On any one of its devices.' }),
    mostMemoryUsedBytes: z.number().meta({ description: 'On any one of its devices.' }),
  })
  .meta({ id: 'FleetCapacity', description: 'What each device of a fleet has for tenants.' });
export type FleetCapacity = z.infer<typeof fleetCapacity>;

export const capacityChange = z
  .strictObject({
    taskSlots: wholeBetween(1, MAX_OPEN_PLACEMENTS).optional(),
    memoryBytes: wholeBetween(0, MAX_DEVICE_BYTES)
      .nullish()
      .meta({ description: 'Null leaves memory unchecked.' }),
    openToRequests: z.boolean().optional(),
  })
  .refine(changesSomething, NOTHING_TO_CHANGE);
export type CapacityChange = z.infer<typeof capacityChange>;

export const standingPlacement = z
  .object({
    id: z.string(),
    task: z.string(),
    tenant: z.string(),
    tenantName: z.string(),
    colourIndex: z.int(),
    fleet: z.string().nullable(),
    tag: z.string().nullable(),
    placed: z.int().meta({ description: 'Matching devices that have the task.' }),
    waiting: z.int().meta({ description: 'Those that have just joined.' }),
    refused: z.int().meta({ description: 'Those on which it cannot be placed for now.' }),
    removed: z.int().meta({ description: 'Those from which it was removed by hand.' }),
    createdAt: instant,
    createdBy: z.string(),
    endedAt: instant.nullable(),
  })
  .meta({ id: 'StandingPlacement' });
export type StandingPlacement = z.infer<typeof standingPlacement>;

export const standingParams = z.object({ id: z.uuid("must be a standing placement's id") });

export const standingQuery = pageQuery.extend({
  task: id.optional(),
  fleet: id.optional(),
  tag: id.optional(),
  ended: queryFlag.optional().meta({ description: '`true` lists those that have ended.' }),
});
export type StandingQuery = z.infer<typeof standingQuery>;

export const newStandingPlacement = z
  .strictObject({ task: id, fleet: id.optional(), tag: id.optional() })
  .refine(({ fleet, tag }) => (fleet === undefined) !== (tag === undefined), {
    path: ['fleet'],
    error: 'give either a fleet or a tag',
  });
export type NewStandingPlacement = z.infer<typeof newStandingPlacement>;

export const standingEnding = z.strictObject({
  endPlacements: z.boolean().meta({
    description: 'Whether the placements that it made end too. Those that another covers stay.',
  }),
});

export const standingGap = z
  .object({
    device: z.string(),
    state: z.enum(['waiting', 'refused', 'removed']),
    reason: z.string().nullable(),
  })
  .meta({ id: 'StandingGap', description: 'A matching device that lacks the task.' });
export type StandingGap = z.infer<typeof standingGap>;
