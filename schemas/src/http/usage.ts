import { z } from 'zod';
import { deviceId, id } from '../ids.ts';
import { instant, instantInput, keptFrom, wholeDecimal } from './common.ts';

export const interval = z.enum(['hour', 'day', 'week', 'month', 'year']);
export type Interval = z.infer<typeof interval>;

export const usageGroup = z.enum(['tenant', 'task', 'tier', 'fleet', 'device']);
export type UsageGroup = z.infer<typeof usageGroup>;

/** Intl also takes abbreviations such as PST, and gives the zone that it reads them as. */
function zoneNamed(name: string): string | undefined {
  try {
    return new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

const rangeQuery = z.object({
  from: instantInput.meta({ description: 'Moved back to the start of its UTC hour.' }),
  to: instantInput.meta({ description: 'Exclusive. Moved on to the end of its UTC hour.' }),
  interval: interval.optional().meta({ description: 'By default, chosen to suit the range.' }),
  timeZone: z
    .string()
    .max(64)
    .refine(zoneNamed, 'must be an IANA time zone, such as Europe/Brussels')
    .overwrite((name) => zoneNamed(name) ?? name)
    .default('UTC'),
});
export type RangeQuery = z.infer<typeof rangeQuery>;

const range = z.object({
  from: instant,
  to: instant,
  interval,
  timeZone: z.string(),
  buckets: z.array(instant).meta({ description: 'When each point begins.' }),
  keptFrom,
});

export const usageExportQuery = rangeQuery.extend({
  tenant: id.optional(),
  task: id.optional(),
  tier: id.optional(),
  fleet: id.optional(),
  device: deviceId.optional(),
  groupBy: usageGroup.default('tenant'),
});
export type UsageFilter = z.infer<typeof usageExportQuery>;

export const usageQuery = usageExportQuery.extend({
  limit: z.coerce.number().int().min(1).max(200).default(50).meta({
    description: 'How many of the largest groups get a series. The rest are summed in `others`.',
  }),
});

const ticksOverTime = z.object({ ticks: wholeDecimal, points: z.array(wholeDecimal) });

export const usage = range
  .extend({
    groupBy: usageGroup,
    total: ticksOverTime,
    series: z.array(ticksOverTime.extend({ key: z.string(), label: z.string() })),
    others: ticksOverTime.extend({ groups: z.int() }).nullable(),
  })
  .meta({ id: 'Usage' });
export type Usage = z.infer<typeof usage>;

export const activityQuery = rangeQuery.extend({
  fleet: id.optional(),
  device: deviceId.optional(),
});
export type ActivityQuery = z.infer<typeof activityQuery>;

const amountOverTime = z.object({ total: wholeDecimal, points: z.array(wholeDecimal) });

export const activity = range
  .extend({
    leasedMs: amountOverTime.meta({ description: 'Counted ticks.' }),
    idleMs: amountOverTime.meta({ description: 'Awake, and not counted to any task.' }),
    sleepMs: amountOverTime,
    wakeCycles: amountOverTime,
  })
  .meta({ id: 'Activity' });
export type Activity = z.infer<typeof activity>;
