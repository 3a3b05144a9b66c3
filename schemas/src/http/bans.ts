import { z } from 'zod';
import { deviceId, id } from '../ids.ts';
import { desired } from '../mqtt/desired.ts';
import { instant, instantInput, pageQuery, queryFlag, textLine } from './common.ts';
import { presence } from './device-state.ts';
import { deviceSelection } from './devices.ts';

export const banState = z.enum(['pending', 'applied', 'lifted']).meta({ id: 'BanState' });

export const ban = z
  .object({
    id: z.string(),
    state: banState.meta({ description: 'Pending until every device in its scope has confirmed.' }),
    tenant: z.string(),
    tenantName: z.string(),
    colourIndex: z.int(),
    task: z.string().nullable().meta({ description: "Null for all of the tenant's tasks." }),
    scope: z.enum(['devices', 'everywhere']).meta({
      description: '`everywhere` also covers placements made later.',
    }),
    device: z.string().nullable().meta({ description: 'Set when its scope is one device.' }),
    cause: z.enum(['operator', 'budget']),
    reason: z.string(),
    devices: z.int().meta({ description: 'On which it covers a placement.' }),
    pendingDevices: z
      .int()
      .meta({ description: 'Yet to confirm the ban or, once lifted, its end.' }),
    createdAt: instant,
    createdBy: z.string().nullable().meta({ description: 'Null to a tenant.' }),
    expiresAt: instant.nullable(),
    liftedAt: instant.nullable(),
    liftedBy: z.string().nullable(),
  })
  .meta({ id: 'Ban' });
export type Ban = z.infer<typeof ban>;

const banScope = z.object({
  task: id.optional(),
  tenant: id.optional().meta({ description: 'Instead of `task`: all of its tasks.' }),
  device: deviceId.nullish().meta({ description: 'By default, every device.' }),
  devices: deviceSelection.optional().meta({
    description: 'Instead of `device`: those of them that it is placed on now.',
  }),
});
export type BanScope = z.infer<typeof banScope>;

export const banPreviewRequest = banScope;
export const banPreview = z.object({ devices: z.int(), tasks: z.int() });

export const newBan = banScope.extend({
  reason: textLine(500).meta({ description: 'The tenant sees it.' }),
  expiresAt: instantInput.nullish(),
});

export const banParams = z.object({ id: z.uuid("must be a ban's id") });

export const banQuery = pageQuery.extend({
  inForce: queryFlag
    .optional()
    .meta({ description: 'True for those not lifted, false for history.' }),
  tenant: id.optional(),
  task: id.optional().meta({ description: 'With the bans of its whole tenant.' }),
  device: deviceId.optional(),
});
export type BanQuery = z.infer<typeof banQuery>;

export const banDevicesQuery = pageQuery.extend({ pending: queryFlag.optional() });
export const banDevice = z.object({ device: z.string(), presence, pending: z.boolean() });

export const automaticBan = z
  .object({
    device: z.string(),
    task: z.string(),
    tenant: z.string(),
    cause: z.string(),
    until: instant.nullable(),
    clearing: z
      .boolean()
      .meta({ description: 'It was cleared, and the device has yet to confirm.' }),
  })
  .meta({ id: 'AutomaticBan', description: 'A ban that a device imposed by itself.' });

export const automaticBanQuery = pageQuery.extend({
  task: id.optional(),
  device: deviceId.optional(),
});
export type AutomaticBanQuery = z.infer<typeof automaticBanQuery>;

export const banClearing = z.strictObject({
  task: id,
  device: deviceId.optional().meta({ description: 'By default, every device that has banned it.' }),
});

export const crashQuery = z.object({
  hours: z.coerce.number().int().min(1).max(720).default(24),
});

export const crashGroup = z
  .object({
    task: z.string(),
    tenant: z.string(),
    program: z.string().nullable().meta({ description: 'Null if the devices did not name it.' }),
    programLabel: z.string().nullable(),
    crashes: z.int(),
    devices: z.int(),
    firstAt: instant,
    lastAt: instant,
    lastDevice: z.string(),
    lastMessage: z.string().nullable(),
    lastTrap: z.string().nullable().meta({ description: 'Such as `out_of_bounds`.' }),
  })
  .meta({ id: 'CrashGroup' });
export type CrashGroup = z.infer<typeof crashGroup>;

export const desiredState = z
  .object({
    desired,
    state: z.enum(['pending', 'applied']),
    reportedVersion: z.int().nullable(),
    published: z.boolean().meta({ description: 'The broker has this version.' }),
  })
  .meta({ id: 'DesiredState' });
