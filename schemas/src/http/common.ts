import { z } from 'zod';

/** RFC 3339 text in a request, a `Date` in the handler. */
export const instantInput = z.iso
  .datetime({ offset: true, error: 'must be an RFC 3339 time, such as 2027-01-31T09:00:00Z' })
  .transform((text) => new Date(text))
  .refine((date) => date.getTime() >= 0, 'must not be before 1970');

export const instant = z.iso.datetime();

/** A total that can outgrow a JSON number. */
export const wholeDecimal = z.string().regex(/^\d+$/);

/** One line of a person's text. PostgreSQL cannot store NUL or half a surrogate pair. */
export function textLine(maxLength: number) {
  return z
    .string()
    .trim()
    .min(1, 'must not be empty')
    .max(maxLength, `must be at most ${maxLength} characters`)
    .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must not contain control characters');
}

export function wholeBetween(least: number, most: number) {
  const rule = `must be a whole number from ${least} to ${most}`;
  return z.int(rule).min(least, rule).max(most, rule);
}

export const queryFlag = z.enum(['true', 'false']).transform((text) => text === 'true');

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(50),
  cursor: z.string().max(1000).optional().meta({ description: "The last page's `nextCursor`." }),
});
export type PageQuery = z.infer<typeof pageQuery>;

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

export const keptFrom = instant.optional().meta({
  description:
    'Present when retention has removed part of what was asked for: all before this time.',
});

export const fieldError = z.object({
  field: z.string().meta({ description: 'A path into the body, or the name of a parameter.' }),
  message: z.string(),
  row: z.int().optional().meta({ description: 'For a file, the row as a spreadsheet numbers it.' }),
});
export type FieldError = z.infer<typeof fieldError>;

export const problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    errors: z.array(fieldError).optional(),
    requestId: z.string().optional().meta({ description: "On a 5xx: its id in the server's log." }),
  })
  .meta({ id: 'Problem', description: 'An RFC 9457 problem.' });

/** What a live event says has changed. It names no object, so it can reveal none. */
export const liveTopic = z.enum([
  'usage',
  'devices',
  'holds',
  'fleet',
  'access',
  'audit',
  'billing',
  'control',
  'desired',
  'alerts',
  'webhooks',
  'programs',
  'rollouts',
  'releases',
  'signed',
  'receipts',
]);
export type LiveTopic = z.infer<typeof liveTopic>;
