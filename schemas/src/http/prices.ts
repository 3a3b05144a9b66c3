import { z } from 'zod';
import { id } from '../ids.ts';
import { comparable, decimal } from '../money.ts';

const MAX_BANDS = 20;

const positive = decimal.refine((text) => comparable(text) > 0n, 'must be more than zero');

const band = z.strictObject({
  upTo: decimal.nullable().meta({ description: 'Inclusive. Null in the last band.' }),
  unitPrice: decimal,
  flatFee: decimal.optional(),
});
export type Band = z.infer<typeof band>;

function faultOfBand(upTo: string | null, before: Band | undefined, isLast: boolean) {
  if (isLast) return upTo === null ? undefined : 'must be null in the last band, which has no end';
  if (upTo === null) return 'may be null only in the last band';
  if (before?.upTo != null && comparable(upTo) <= comparable(before.upTo)) {
    return `must be more than ${before.upTo}, or it overlaps the band before`;
  }
  return undefined;
}

const bands = z
  .array(band)
  .min(1, 'must have a band')
  .max(MAX_BANDS, `must have at most ${MAX_BANDS} bands`)
  .superRefine((all, context) => {
    all.forEach(({ upTo }, position) => {
      const message = faultOfBand(upTo, all[position - 1], position === all.length - 1);
      if (message) context.addIssue({ code: 'custom', path: [position, 'upTo'], message });
    });
  });

const anyModel = {
  per: positive
    .optional()
    .meta({ description: 'How many units a `unitPrice` buys. By default 1.' }),
  freeUnits: decimal.optional().meta({ description: 'Subtracted before anything else.' }),
};

export const price = z
  .discriminatedUnion(
    'model',
    [
      z.strictObject({ model: z.literal('unit'), unitPrice: decimal, ...anyModel }),
      z.strictObject({ model: z.literal('graduated'), bands, ...anyModel }),
      z.strictObject({ model: z.literal('volume'), bands, ...anyModel }),
      z.strictObject({
        model: z.literal('package'),
        size: positive,
        packagePrice: decimal,
        ...anyModel,
      }),
    ],
    { error: 'must be a price with the model unit, graduated, volume or package' },
  )
  .meta({ id: 'Price' });
export type Price = z.infer<typeof price>;

/** The meters that charge for what a placement reserves. */
export const reservationMeter = z.enum(['stack', 'memory', 'code', 'secrets', 'placement']);
export type ReservationMeter = z.infer<typeof reservationMeter>;

export const meter = z.enum(['ticks', ...reservationMeter.options]).meta({ id: 'Meter' });
export type Meter = z.infer<typeof meter>;

/** All that one version of a plan charges. */
export const terms = z
  .strictObject({
    ticks: z.record(id, price).meta({ description: 'By tier. The unit is a tick.' }),
    stack: price,
    memory: price,
    code: price,
    secrets: price,
    placement: price,
    minimum: decimal.nullish(),
    maximum: decimal.nullish(),
  })
  .meta({
    id: 'Terms',
    description:
      'The unit of stack, memory, code and secrets is a KiB-month; of placement, a device-month.',
  });
export type Terms = z.infer<typeof terms>;
