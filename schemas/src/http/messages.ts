import { z } from 'zod';
import { serviceName } from '../grants.ts';
import { deviceId } from '../ids.ts';
import { MAX_MESSAGE_BYTES_PER_HOUR, messageKind } from '../mqtt/data.ts';
import { instant, instantInput, pageQuery, wholeBetween } from './common.ts';
import { webhookUrl } from './webhooks.ts';

/** The field that a payload has when it is just a number. */
export const PLAIN_FIELD = 'value';

export const fieldName = z.string().regex(/^\P{C}{1,64}$/u, 'must be 1 to 64 printable characters');

export const taskMessage = z
  .object({
    number: z.int().meta({ description: "Counts the task's messages from 1, as they arrive." }),
    device: z.string(),
    kind: messageKind,
    topic: z.string().nullable(),
    at: instant.meta({ description: 'When the task made it.' }),
    base64: z.string(),
    text: z.string().nullable().meta({ description: 'Null unless the payload is UTF-8.' }),
    values: z.record(z.string(), z.number()).meta({
      description: `A JSON object's numeric fields, or a plain number as \`${PLAIN_FIELD}\`.`,
    }),
  })
  .meta({ id: 'TaskMessage' });
export type TaskMessage = z.infer<typeof taskMessage>;

const messageNumber = z.coerce.number().int().min(0);

const messageFilter = z.object({
  kind: messageKind.optional(),
  topic: serviceName.optional(),
  device: deviceId.optional(),
  from: instantInput.optional(),
  to: instantInput.optional().meta({ description: 'Not included.' }),
  after: messageNumber.optional().meta({ description: 'Only those with a higher `number`.' }),
  before: messageNumber.optional().meta({ description: 'Only those with a lower `number`.' }),
});
export type MessageFilter = z.infer<typeof messageFilter>;

export const messageQuery = pageQuery.extend(messageFilter.shape);
export type MessageQuery = z.infer<typeof messageQuery>;

export const seriesQuery = messageFilter.extend({
  topic: serviceName,
  field: fieldName.default(PLAIN_FIELD),
  lastSeconds: z.coerce.number().int().min(1).max(86_400).optional().meta({
    description: 'Only this long, up to the newest value.',
  }),
});
export type SeriesQuery = z.infer<typeof seriesQuery>;

export const messageSeries = z
  .object({
    stepMs: z.int().meta({ description: 'The time that each point covers.' }),
    points: z.array(
      z.object({ at: instant, count: z.int(), min: z.number(), mean: z.number(), max: z.number() }),
    ),
  })
  .meta({ id: 'MessageSeries' });
export type MessageSeries = z.infer<typeof messageSeries>;

export const messageTopic = z
  .object({ topic: z.string(), fields: z.array(z.string()) })
  .meta({ id: 'MessageTopic' });
export type MessageTopic = z.infer<typeof messageTopic>;

export const messageQuota = z
  .object({
    bytesPerHour: z.int().meta({ description: 'On each device.' }),
    busiest: z
      .object({ device: z.string(), usedBytes: z.int() })
      .nullable()
      .meta({ description: 'The device with the least of its quota left, if any has used some.' }),
    lastDay: z
      .object({
        stored: z.number(),
        storedBytes: z.number().meta({ description: 'As the quota counts them.' }),
        droppedOnDevices: z.number(),
        droppedByServer: z.number(),
      })
      .meta({ description: 'This hour and the 23 before it, on all devices.' }),
  })
  .meta({ id: 'MessageQuota' });
export type MessageQuota = z.infer<typeof messageQuota>;

export const messageQuotaChange = z.strictObject({
  bytesPerHour: wholeBetween(0, MAX_MESSAGE_BYTES_PER_HOUR),
});

export const newMessageWebhook = z.strictObject({ url: webhookUrl });

export const messageWebhook = z
  .object({
    url: z.string(),
    state: z.enum(['working', 'retrying', 'stopped']),
    waiting: z.int().meta({ description: 'Messages that the endpoint has yet to take.' }),
    lastAttemptAt: instant.nullable(),
    lastError: z.string().nullable(),
    retryAt: instant.nullable(),
  })
  .meta({ id: 'MessageWebhook' });
export type MessageWebhook = z.infer<typeof messageWebhook>;

export const messageWebhookIfAny = z.object({ webhook: messageWebhook.nullable() });

export const messageWebhookWithSecret = messageWebhook.extend({
  secret: z.string().meta({ description: 'Shown in this answer only.' }),
});
