import { z } from 'zod';
import { id } from '../ids.ts';
import { instant, pageOf, pageQuery, textLine, wholeBetween } from './common.ts';
import { MAX_SELECTED_DEVICES } from './devices.ts';
import { chip } from './fleets.ts';

export const MAX_OPEN_REQUESTS = 20;

export const requestState = z
  .enum(['open', 'approved', 'declined', 'withdrawn'])
  .meta({ id: 'RequestState' });
export type RequestState = z.infer<typeof requestState>;

export const tenantRequest = z
  .object({
    id: z.string(),
    kind: z.enum(['tier', 'place']),
    state: requestState,
    tenant: z.string(),
    tenantName: z.string(),
    colourIndex: z.int(),
    task: z.string(),
    taskTier: z.string().meta({ description: "The task's present tier." }),
    target: z.string().meta({ description: 'The id of the tier or fleet asked for.' }),
    targetName: z.string(),
    devices: z
      .int()
      .nullable()
      .meta({ description: 'The most asked for. Null for a whole fleet.' }),
    note: z.string().nullable(),
    createdAt: instant,
    createdBy: z.string().nullable().meta({ description: 'Null to a tenant.' }),
    closedAt: instant.nullable(),
    closedBy: z.string().nullable().meta({ description: 'Null to a tenant.' }),
    reason: z.string().nullable().meta({ description: 'Given with the answer.' }),
    placed: z.int().nullable().meta({ description: 'Devices that its approval placed it on.' }),
  })
  .meta({ id: 'TenantRequest' });
export type TenantRequest = z.infer<typeof tenantRequest>;

export const requestPage = pageOf(tenantRequest).extend({
  total: z.int().meta({ description: 'Requests that match, on all pages.' }),
});

export const requestParams = z.object({ id: z.uuid("must be a request's id") });

export const requestQuery = pageQuery.extend({
  state: z.enum([...requestState.options, 'closed']).optional(),
  tenant: id.optional(),
  task: id.optional(),
});
export type RequestQuery = z.infer<typeof requestQuery>;

const note = textLine(500).nullish();
const deviceCount = wholeBetween(1, MAX_SELECTED_DEVICES);

export const newRequest = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('tier'), task: id, tier: id, note }),
  z.strictObject({
    kind: z.literal('place'),
    task: id,
    fleet: id,
    devices: deviceCount.nullish().meta({
      description: 'The most wanted. By default the whole fleet, and devices that join it later.',
    }),
    note,
  }),
]);
export type NewRequest = z.infer<typeof newRequest>;

const reason = textLine(500).meta({ description: 'The tenant sees it.' });

export const approval = z.strictObject({
  devices: deviceCount.nullish().meta({ description: 'For a place: fewer than was asked for.' }),
  reason: reason.nullish(),
});
export type Approval = z.infer<typeof approval>;

export const declining = z.strictObject({ reason });

export const fleetOffer = z
  .object({
    fleet: z.string(),
    name: z.string(),
    chip,
    deepSleeps: z.boolean(),
    devicesWithRoom: z.int().meta({ description: 'On which the task fits, and is not placed.' }),
    placed: z.int().meta({ description: 'On which it is placed already.' }),
  })
  .meta({ id: 'FleetOffer' });
export type FleetOffer = z.infer<typeof fleetOffer>;
