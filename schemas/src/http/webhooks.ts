import { z } from 'zod';
import { instant, textLine } from './common.ts';

export const MAX_WEBHOOKS = 20;

export const eventType = z
  .enum([
    'alert.opened',
    'alert.worsened',
    'alert.resolved',
    'invoice.issued',
    'invoice.paid',
    'invoice.overdue',
    'invoice.voided',
    'ban.created',
    'ban.lifted',
    'rollout.started',
    'rollout.awaiting_approval',
    'rollout.halted',
    'rollout.completed',
    'rollout.aborted',
  ])
  .meta({ id: 'EventType' });
export type EventType = z.infer<typeof eventType>;

const deliveryState = z.enum(['queued', 'delivered', 'failed']).meta({ id: 'DeliveryState' });
export type DeliveryState = z.infer<typeof deliveryState>;

export const webhook = z
  .object({
    id: z.string(),
    url: z.string(),
    events: z.array(eventType),
    enabled: z.boolean(),
    createdAt: instant,
  })
  .meta({ id: 'Webhook' });
export type Webhook = z.infer<typeof webhook>;

export const webhookWithSecret = webhook.extend({
  secret: z.string().meta({ description: 'Shown in this answer only.' }),
});

export const webhookUrl = textLine(2000).pipe(
  z.url({ protocol: /^https?$/, error: 'must be a URL such as https://example.com/hooks' }),
);

const webhookFields = z.strictObject({
  url: webhookUrl,
  events: z.array(eventType).min(1, 'must name at least one event').max(eventType.options.length),
  enabled: z.boolean(),
});
export const newWebhook = webhookFields.extend({ enabled: z.boolean().default(true) });
export type NewWebhook = z.infer<typeof newWebhook>;
export const webhookChange = webhookFields.partial();
export type WebhookChange = z.infer<typeof webhookChange>;

export const webhookParams = z.object({ id: z.uuid("must be a webhook's id") });
export const deliveryParams = webhookParams.extend({ delivery: z.uuid("must be a delivery's id") });

export const webhookDelivery = z
  .object({
    id: z.string().meta({ description: 'Sent as `webhook-id`, the same on every attempt.' }),
    type: z.string(),
    body: z.string(),
    state: deliveryState,
    attempts: z.int(),
    createdAt: instant,
    nextAttemptAt: instant.nullable(),
    lastAttemptAt: instant.nullable(),
    lastStatus: z.int().nullable(),
    lastAnswer: z.string().nullable().meta({ description: 'Its first 1,024 bytes.' }),
    lastError: z.string().nullable(),
  })
  .meta({ id: 'WebhookDelivery' });
export type WebhookDelivery = z.infer<typeof webhookDelivery>;
