import { z } from 'zod';
import { id } from '../ids.ts';
import { instant, pageQuery } from './common.ts';
import { archivedFlag, changesSomething, NOTHING_TO_CHANGE, searchText } from './listing.ts';

export const MAX_TASK_BYTES = 64 * 1024 * 1024;

const SIZE_RULE = `must be a whole number of bytes from 0 to ${MAX_TASK_BYTES}`;
const sizeBytes = z.int(SIZE_RULE).min(0, SIZE_RULE).max(MAX_TASK_BYTES, SIZE_RULE).optional();
const sizes = { stackBytes: sizeBytes, memoryBytes: sizeBytes, codeBytes: sizeBytes };

export const task = z
  .object({
    id: z.string(),
    tenant: z.string(),
    tenantName: z.string(),
    colourIndex: z.int().meta({ description: "The tenant's." }),
    tier: z.string(),
    stackBytes: z.int(),
    memoryBytes: z.int(),
    codeBytes: z.int(),
    program: z
      .string()
      .nullable()
      .meta({ description: 'Its current one, which sets `codeBytes`.' }),
    deviceCount: z.int().meta({ description: 'Devices that it is placed on.' }),
    bannedCount: z.int().meta({ description: 'Those of them that report it banned.' }),
    pendingCount: z.int().meta({ description: 'Those yet to confirm its last change.' }),
    createdAt: instant,
    archivedAt: instant.nullable(),
  })
  .meta({ id: 'Task' });
export type Task = z.infer<typeof task>;

export const taskQuery = pageQuery.extend({
  search: searchText.optional().meta({ description: 'Part of an id.' }),
  tenant: id.optional(),
  tier: id.optional(),
  archived: archivedFlag,
});
export type TaskQuery = z.infer<typeof taskQuery>;

export const newTask = z.object({ id, tenant: id, tier: id, ...sizes });
export type NewTask = z.infer<typeof newTask>;

export const taskChange = z
  .strictObject({ tier: id.optional(), ...sizes })
  .refine(changesSomething, NOTHING_TO_CHANGE);
export type TaskChange = z.infer<typeof taskChange>;
