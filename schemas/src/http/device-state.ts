import { z } from 'zod';
import { instant, wholeDecimal } from './common.ts';
import { deviceServices } from './device-services.ts';

export const presence = z.enum(['never', 'online', 'sleeping', 'offline']).meta({ id: 'Presence' });
export type Presence = z.infer<typeof presence>;

export const refusalCause = z.enum([
  'malformed',
  'too_large',
  'too_many_epochs',
  'too_many_entries',
  'too_many_holds',
  'unknown_device',
  'not_placed',
  'not_stored',
  'too_many_signatures',
  'receipt_signature',
  'receipt_without_entry',
]);
export type RefusalCause = z.infer<typeof refusalCause>;

const lastReport = z.object({
  epoch: z.string(),
  seq: z.int(),
  receivedAt: instant,
  elapsedMs: z.int(),
  wakeCycles: z.int().nullable(),
  sleepMs: z.int().nullable(),
  desiredVersion: z.int().nullable(),
  nextReportMs: z.int().nullable(),
  tasks: z
    .array(
      z.object({
        task: z.string(),
        tier: z.string(),
        ticks: wholeDecimal,
        slices: z.int(),
        preemptions: z.int(),
        held: z.boolean(),
      }),
    )
    .meta({ description: "The epoch's marks: totals so far, without what is held." }),
});

const health = z.object({
  reportedAt: instant,
  resetReason: z.string().nullable(),
  signalDbm: z.int().nullable(),
  freeHeapBytes: z.int().nullable(),
  lowestFreeHeapBytes: z.int().nullable(),
  deadlineMisses: z.int().nullable().meta({ description: 'Since that reset.' }),
});

const inventory = z.object({
  reportedAt: instant,
  firmware: z.object({ chip: z.string(), version: z.string(), digest: z.string() }),
  tasks: z.array(
    z.object({
      task: z.string(),
      program: z.string().nullable(),
      state: z.string().meta({ description: '`ready`, `no_program` or `no_memory`.' }),
    }),
  ),
});

export const suspension = z
  .object({
    state: z.enum(['suspending', 'suspended', 'ending']).meta({
      description: 'The first and the last mean that the broker has yet to act.',
    }),
    channel: z.string().meta({ description: 'The topic that the device flooded.' }),
    strikes: z.int().meta({ description: 'Suspensions in a row, this one included.' }),
    startedAt: instant,
    endsAt: instant,
  })
  .meta({ id: 'Suspension' });
export type Suspension = z.infer<typeof suspension>;

export const deviceState = z
  .object({
    presence,
    lastSeenAt: instant.nullable(),
    overdueAt: instant.nullable().meta({ description: 'When silence will mean offline.' }),
    clockFlagged: z.boolean(),
    suspension: suspension.nullable(),
    lastReport: lastReport.nullable(),
    health: health.nullable(),
    inventory: inventory.nullable(),
    services: deviceServices.nullable(),
    banned: z.array(z.object({ task: z.string(), cause: z.string(), until: instant.nullable() })),
    writtenOff: z.array(z.object({ task: z.string(), ticks: wholeDecimal, lastAt: instant })),
    refusals: z.array(
      z.object({
        cause: refusalCause,
        count: z.int(),
        lastAt: instant,
        detail: z.string(),
        sample: z.string().meta({ description: 'The start of the latest such message.' }),
      }),
    ),
  })
  .meta({ id: 'DeviceState' });
export type DeviceState = z.infer<typeof deviceState>;

export const timelineEntry = z
  .object({
    id: z.string(),
    at: instant,
    source: z.enum(['device', 'server', 'user']),
    kind: z.string().meta({
      description:
        'From the server: connected, disconnected, epoch_started, clock_flagged, task_banned, ' +
        'ban_ended, usage_held, held_usage_withdrawn, update_offered, update_succeeded, ' +
        'update_failed, update_resting, suspended, suspension_ended, ' +
        'attestation_verified, attestation_mismatched, attestation_replayed. ' +
        'From a user: the audited action. From a device: its own word.',
    }),
    task: z.string().nullable(),
    message: z.string().nullable(),
    trap: z.string().nullable().meta({ description: "A crash's kind." }),
    program: z.string().nullable().meta({ description: 'The program that crashed.' }),
  })
  .meta({ id: 'TimelineEntry' });

export const overview = z
  .object({
    devices: z.object({
      total: z.int(),
      simulated: z.int(),
      never: z.int(),
      online: z.int(),
      sleeping: z.int(),
      offline: z.int(),
    }),
    tenants: z.int(),
    tasks: z.int(),
    placements: z.int(),
    attention: z.object({
      holds: z.int(),
      devicesPending: z.int().meta({ description: 'With a change that they have not confirmed.' }),
      clockFlaggedDevices: z.int(),
      devicesWithBans: z.int(),
      devicesRefused: z.int().meta({ description: 'With a message refused in the last 24 hours.' }),
      messagesDroppedByBroker: z.int().meta({ description: 'Since the broker started.' }),
    }),
    lastMessageAt: instant.nullable(),
  })
  .meta({ id: 'Overview' });
export type Overview = z.infer<typeof overview>;
