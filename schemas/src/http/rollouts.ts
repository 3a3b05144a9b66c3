import { z } from 'zod';
import { WEEK_S } from '../durations.ts';
import { deviceId } from '../ids.ts';
import { instant, pageOf, pageQuery, textLine } from './common.ts';
import { presence } from './device-state.ts';
import { deviceSelection } from './devices.ts';
import { displayName } from './listing.ts';

export const MAX_ROLLOUT_DEVICES = 200_000;
const MAX_WAVES = 20;

function risesTo100(percentages: number[]): boolean {
  const rises = percentages.every((percent, index) => percent > (percentages[index - 1] ?? 0));
  return rises && percentages.at(-1) === 100;
}

const seconds = z.int().min(0).max(WEEK_S, 'must be at most a week');

export const rolloutSettings = z
  .strictObject({
    canary: z.int().min(1).max(1000).meta({
      description: 'Devices that go first. By default 1% of them, from 1 to 10.',
    }),
    waves: z
      .array(z.int().min(1).max(100))
      .max(MAX_WAVES, `must be at most ${MAX_WAVES} waves`)
      .refine(risesTo100, 'must be rising percentages that end with 100')
      .meta({ description: 'Cumulative percentages. By default 10, 50, 100.' }),
    maxConcurrent: z.int().min(1).max(2000).meta({
      description: 'Devices that may be offered, downloading or installing at once. By default 50.',
    }),
    soakSeconds: seconds.meta({ description: 'Watching after each wave. By default 300.' }),
    needsApproval: z.boolean().meta({ description: 'Before each wave after the canary.' }),
    failurePercent: z.int().min(0).max(100).meta({
      description: 'It halts when more than this share of a wave, or of all, fails. By default 10.',
    }),
    minSample: z.int().min(1).max(MAX_ROLLOUT_DEVICES).meta({
      description: 'Results needed before that share is judged. By default 10.',
    }),
    timeoutSeconds: seconds.min(1).meta({
      description: 'Without progress, once a device has heard the offer. By default 1800.',
    }),
    waitSeconds: seconds.meta({
      description: 'How long a wave waits for absent devices. By default 900 and two sleeps.',
    }),
  })
  .meta({ id: 'RolloutSettings' });
export type RolloutSettings = z.infer<typeof rolloutSettings>;

export const newReturn = z.strictObject({
  name: displayName.optional(),
  settings: rolloutSettings.partial().optional(),
});
export type NewReturn = z.infer<typeof newReturn>;

export const newRollout = newReturn.extend({
  release: textLine(64),
  devices: deviceSelection.meta({ description: 'A filter of only `fleet` is the whole fleet.' }),
});
export type NewRollout = z.infer<typeof newRollout>;

export const rolloutState = z
  .enum(['running', 'awaiting_approval', 'paused', 'halted', 'completed', 'aborted'])
  .meta({ id: 'RolloutState' });
export type RolloutState = z.infer<typeof rolloutState>;

export const rolloutAction = z
  .enum(['pause', 'resume', 'approve', 'abort', 'retry', 'return'])
  .meta({ id: 'RolloutAction' });
export type RolloutAction = z.infer<typeof rolloutAction>;

export const updateState = z
  .enum([
    'queued',
    'offered',
    'downloading',
    'installing',
    'updated',
    'failed',
    'skipped',
    'cancelled',
  ])
  .meta({ id: 'UpdateState' });
export type UpdateState = z.infer<typeof updateState>;

export const skipReason = z
  .enum([
    'archived',
    'revoked',
    'already_running',
    'wrong_chip',
    'takes_no_updates',
    'security_version',
    'in_another_rollout',
    'resting',
    'release_withdrawn',
    'no_previous_release',
    'runs_another_release',
    'left_fleet',
    'superseded',
  ])
  .meta({ id: 'SkipReason' });
export type SkipReason = z.infer<typeof skipReason>;

const releaseName = z.object({ id: z.string(), version: z.string(), chip: z.string() });

export const updateCounts = z
  .object({
    total: z.int().meta({ description: 'Without the skipped.' }),
    queued: z.int(),
    offered: z.int(),
    downloading: z.int(),
    installing: z.int(),
    updated: z.int(),
    failed: z.int(),
    skipped: z.int(),
    cancelled: z.int(),
    crashing: z.int().meta({ description: 'Of the updated, those whose tasks crash more since.' }),
  })
  .meta({ id: 'UpdateCounts' });
export type UpdateCounts = z.infer<typeof updateCounts>;

export const rollout = z
  .object({
    id: z.string(),
    name: z.string(),
    state: rolloutState,
    release: releaseName.nullable().meta({ description: 'Null for a return to several.' }),
    fleet: z.string().nullable().meta({ description: 'If it is to a whole fleet.' }),
    tag: z.string().nullable(),
    returnOf: z.string().nullable().meta({ description: 'The rollout that this one undoes.' }),
    isFleetRelease: z.boolean().meta({ description: 'It gives joining devices their release.' }),
    settings: rolloutSettings,
    wave: z.int().meta({ description: 'The latest that has begun. The canary is 0.' }),
    waves: z.array(z.object({ wave: z.int(), counts: updateCounts })),
    counts: updateCounts,
    soakUntil: instant.nullable(),
    haltReason: z.string().nullable().meta({ description: 'A sentence, while it is halted.' }),
    actions: z.array(rolloutAction).meta({ description: 'What its state allows.' }),
    createdAt: instant,
    createdBy: z.string(),
    finishedAt: instant.nullable(),
  })
  .meta({ id: 'Rollout' });
export type Rollout = z.infer<typeof rollout>;

export const rolloutPreview = z
  .object({
    selected: z.int(),
    included: z.int(),
    online: z.int().meta({ description: 'Of the included.' }),
    leftOut: z.array(
      z.object({
        reason: skipReason,
        detail: z.string(),
        count: z.int(),
        devices: z.array(z.string()).meta({ description: 'The first few.' }),
      }),
    ),
    waves: z.array(z.int()).meta({ description: 'Devices in each, from the canary on.' }),
    releases: z.array(releaseName.extend({ count: z.int() })),
    fleet: z.string().nullable().meta({ description: 'The fleet whose release it changes.' }),
    settings: rolloutSettings,
    refusal: z.string().nullable().meta({ description: 'Why it cannot start, if so.' }),
    warnings: z.array(z.string()).meta({ description: 'Of tasks that a return would stop.' }),
  })
  .meta({ id: 'RolloutPreview' });
export type RolloutPreview = z.infer<typeof rolloutPreview>;

export const rolloutDevice = z
  .object({
    device: z.string(),
    name: z.string().nullable(),
    presence,
    rollout: z.string(),
    wave: z.int().nullable().meta({ description: 'Null if it was left out from the start.' }),
    state: updateState,
    reason: z.string().nullable().meta({
      description:
        "A skip reason, `unheard`, `timed_out`, `crashing`, or the device's word for its failure.",
    }),
    detail: z.string().nullable().meta({ description: 'The reason, as a sentence.' }),
    release: releaseName.nullable(),
    previousVersion: z.string().nullable(),
    receivedBytes: z.int(),
    sizeBytes: z.int().nullable(),
    joinedLater: z.boolean(),
    restingUntil: instant.nullable(),
    offeredAt: instant.nullable(),
    finishedAt: instant.nullable(),
  })
  .meta({ id: 'RolloutDevice' });
export type RolloutDevice = z.infer<typeof rolloutDevice>;

export const rolloutEvent = z
  .object({
    id: z.string(),
    at: instant,
    kind: z.string().meta({
      description:
        'started, soaking, wave_started, canary_replaced, awaiting_approval, approved, paused, ' +
        'resumed, halted, retried, devices_joined, completed, aborted or returned.',
    }),
    message: z.string(),
    actor: z.string().nullable().meta({ description: 'Null for the server.' }),
  })
  .meta({ id: 'RolloutEvent' });

export const deviceUpdate = z
  .object({
    running: z
      .object({
        version: z.string(),
        digest: z.string(),
        release: z.string().nullable(),
        onTrial: z.boolean(),
        takesUpdates: z.boolean(),
      })
      .nullable(),
    latest: rolloutDevice.nullable().meta({ description: 'Its part in its latest rollout.' }),
    failuresInARow: z.int(),
    restingUntil: instant.nullable(),
  })
  .meta({ id: 'DeviceUpdate' });
export type DeviceUpdate = z.infer<typeof deviceUpdate>;

export const fleetRelease = z
  .object({
    release: releaseName.nullable(),
    rollout: z.string().nullable().meta({ description: 'The one that gives it to newcomers.' }),
    since: instant.nullable(),
  })
  .meta({ id: 'FleetRelease' });
export type FleetRelease = z.infer<typeof fleetRelease>;

export const rolloutParams = z.object({ id: z.uuid("must be a rollout's id") });

export const rolloutQuery = pageQuery.extend({
  state: rolloutState.optional(),
  fleet: textLine(64).optional(),
  release: textLine(64).optional(),
});
export type RolloutQuery = z.infer<typeof rolloutQuery>;

export const rolloutDeviceQuery = pageQuery.extend({
  state: z.enum([...updateState.options, 'crashing']).optional(),
  wave: z.coerce.number().int().min(0).max(MAX_WAVES).optional(),
});
export type RolloutDeviceQuery = z.infer<typeof rolloutDeviceQuery>;

export const rolloutDevicePage = pageOf(rolloutDevice);

export const rolloutRetry = z.strictObject({
  devices: z.array(deviceId).min(1).max(10_000).optional().meta({
    description: 'By default, all that failed.',
  }),
});

export const retryResult = z.object({
  retried: z.int(),
  resting: z.int().meta({ description: 'Left as they are, until their rest ends.' }),
});
