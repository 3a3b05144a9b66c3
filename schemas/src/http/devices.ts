import { z } from 'zod';
import { deviceId, id } from '../ids.ts';
import { attestationState } from './attestation.ts';
import { certificate, csr } from './certificates.ts';
import { instant, pageOf, pageQuery, queryFlag } from './common.ts';
import { presence } from './device-state.ts';
import { changesSomething, displayName, NOTHING_TO_CHANGE, searchText } from './listing.ts';

export const MAX_TAGS = 32;
export const MAX_SELECTED_IDS = 10_000;
export const MAX_SELECTED_DEVICES = 50_000;

export const tagList = z
  .array(id)
  .max(MAX_TAGS, `must be at most ${MAX_TAGS} tags`)
  .overwrite((tags) => [...new Set(tags)].sort());

export const device = z
  .object({
    id: z.string(),
    name: z.string().nullable(),
    fleet: z.string(),
    tags: z.array(z.string()),
    simulated: z.boolean(),
    presence,
    lastSeenAt: instant.nullable(),
    clockFlagged: z.boolean(),
    attestation: attestationState,
    taskCount: z.int().meta({ description: 'Tasks placed on it.' }),
    bannedCount: z.int().meta({ description: 'Tasks that it reports banned.' }),
    desiredVersion: z.int(),
    pending: z.boolean().meta({ description: 'It has not confirmed that version.' }),
    enrolledAt: instant,
    archivedAt: instant.nullable(),
  })
  .meta({ id: 'Device' });
export type Device = z.infer<typeof device>;

export const deviceDetail = device
  .extend({ certificates: z.array(certificate).meta({ description: 'Newest first.' }) })
  .meta({ id: 'DeviceDetail' });
export type DeviceDetail = z.infer<typeof deviceDetail>;

export const devicePage = pageOf(device).extend({
  total: z.int().meta({ description: 'Devices that match, on all pages.' }),
});

/** A flag is text in a query and a boolean in a body; the filter is otherwise the same. */
function filterFields<Flag extends z.ZodType<boolean>>(flag: Flag) {
  const when = (description: string) => z.optional(flag).meta({ description });
  return {
    search: searchText.optional().meta({ description: 'Part of an id, MAC address, name or tag.' }),
    fleet: id.optional(),
    tag: id.optional(),
    presence: presence.optional(),
    attestation: attestationState.optional(),
    task: id.optional().meta({ description: 'This task is placed on it.' }),
    tenant: id.optional().meta({ description: "One of this tenant's tasks is placed on it." }),
    archived: when('`true` gives the archived ones, which are otherwise left out.'),
    simulated: when('Enrolled as simulated.'),
    clockFlagged: when('Its clock is not trusted.'),
    banned: when('It reports a task banned: with `task` or `tenant`, one of those.'),
    refused: when('A message of its was refused in the last 24 hours.'),
    pending: when('It has not confirmed its desired version.'),
    held: when('It has usage held for review.'),
  };
}

export const deviceFilter = z.strictObject(filterFields(z.boolean())).meta({ id: 'DeviceFilter' });
export type DeviceFilter = z.infer<typeof deviceFilter>;

const orderFields = {
  sort: z.enum(['id', 'name', 'lastSeen', 'enrolled']).default('id'),
  order: z.enum(['asc', 'desc']).default('asc'),
};

export const deviceExportQuery = z.object({ ...filterFields(queryFlag), ...orderFields });
export type DeviceExportQuery = z.infer<typeof deviceExportQuery>;

export const deviceQuery = deviceExportQuery.extend(pageQuery.shape);
export type DeviceQuery = z.infer<typeof deviceQuery>;

export const newDevice = z.object({
  id: deviceId,
  fleet: id.optional(),
  name: displayName.nullish(),
  tags: tagList.optional(),
  simulated: z.boolean().optional(),
  csr: csr.optional(),
});

export const deviceChange = z
  .strictObject({ name: displayName.nullish(), fleet: id.optional(), tags: tagList.optional() })
  .refine(changesSomething, NOTHING_TO_CHANGE);
export type DeviceChange = z.infer<typeof deviceChange>;

export const deviceSelection = z
  .strictObject({
    ids: z
      .array(deviceId)
      .min(1, 'must name a device')
      .max(MAX_SELECTED_IDS, `must be at most ${MAX_SELECTED_IDS} devices`)
      .optional(),
    filter: deviceFilter.optional(),
  })
  .refine(({ ids, filter }) => !ids !== !filter, 'must have either ids or a filter')
  .meta({ id: 'DeviceSelection', description: 'Either ids or a filter.' });
export type DeviceSelection = z.infer<typeof deviceSelection>;

export const bulkDeviceChange = z.discriminatedUnion('action', [
  z.strictObject({ action: z.literal('addTags'), devices: deviceSelection, tags: tagList }),
  z.strictObject({ action: z.literal('removeTags'), devices: deviceSelection, tags: tagList }),
  z.strictObject({ action: z.literal('move'), devices: deviceSelection, fleet: id }),
  z.strictObject({ action: z.literal('archive'), devices: deviceSelection }),
]);
export type BulkDeviceChange = z.infer<typeof bulkDeviceChange>;

export const bulkResult = z
  .object({
    selected: z.int(),
    changed: z.int().meta({ description: 'The others were already as asked.' }),
  })
  .meta({ id: 'BulkResult' });

export const tagCount = z.object({ id: z.string(), deviceCount: z.int() }).meta({ id: 'Tag' });
