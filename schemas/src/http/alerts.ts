import { z } from 'zod';
import { instant, pageQuery, textLine } from './common.ts';

const MAX_RECIPIENTS = 50;
const MAX_SILENCE_MINUTES = 30 * 24 * 60;

export const alertKind = z
  .enum([
    'ingest_stalled',
    'device_overdue',
    'crash_loop',
    'call_flood',
    'held_usage',
    'bad_clock',
    'budget',
    'certificate_expiring',
    'device_refused',
    'device_flooding',
    'device_full',
    'rollout_halted',
    'attestation_failed',
  ])
  .meta({ id: 'AlertKind' });
export type AlertKind = z.infer<typeof alertKind>;

const alertState = z.enum(['open', 'resolved']);

export const alert = z
  .object({
    id: z.string(),
    kind: alertKind,
    subject: z
      .string()
      .nullable()
      .meta({ description: "A crash loop's task; a budget's tenant; a halted rollout." }),
    severity: z.enum(['critical', 'warning']),
    state: alertState,
    title: z.string(),
    detail: z.string(),
    link: z.string().nullable().meta({ description: 'A path in the dashboard.' }),
    count: z.int().meta({
      description: 'Of devices, or 1 if it is about none. Once resolved, the most there were.',
    }),
    devices: z.array(z.string()).meta({ description: 'The first few.' }),
    openedAt: instant,
    clearSince: instant.nullable().meta({ description: 'When its cause was first seen gone.' }),
    resolvedAt: instant.nullable(),
    acknowledgedAt: instant.nullable(),
    acknowledgedBy: z.string().nullable(),
    silencedUntil: instant.nullable().meta({ description: 'Null once it has passed.' }),
  })
  .meta({ id: 'Alert' });
export type Alert = z.infer<typeof alert>;

export const alertParams = z.object({ id: z.uuid("must be an alert's id") });

export const alertQuery = pageQuery.extend({
  state: alertState.optional(),
  kind: alertKind.optional(),
});
export type AlertQuery = z.infer<typeof alertQuery>;

export const alertSilence = z.strictObject({
  minutes: z.int().min(1).max(MAX_SILENCE_MINUTES, 'must be at most 30 days'),
});

export const alertRecipients = z.strictObject({
  recipients: z
    .array(textLine(254).regex(z.regexes.html5Email, 'must be email addresses'))
    .max(MAX_RECIPIENTS, `must be at most ${MAX_RECIPIENTS} addresses`),
});

export const alertSettings = z
  .object({ recipients: z.array(z.string()), hasMailServer: z.boolean() })
  .meta({ id: 'AlertSettings' });
