import { z } from 'zod';
import { id } from '../ids.ts';
import { credentials } from './certificates.ts';
import { fieldError, queryFlag } from './common.ts';
import { tagList } from './devices.ts';
import { displayName } from './listing.ts';

export const MAX_IMPORT_BYTES = 8 * 1024 * 1024;
export const MAX_IMPORT_DEVICES = 20_000;

export function splitTags(text: string): string[] {
  return text.split(/[\s,;|]+/).filter((tag) => tag !== '');
}

export const importQuery = z.object({
  fleet: id.optional().meta({ description: 'For rows that name none.' }),
  tags: z
    .string()
    .transform(splitTags)
    .pipe(tagList)
    .optional()
    .meta({ description: 'Added to every device; separated by commas.' }),
  simulated: queryFlag.optional(),
  idColumn: displayName
    .optional()
    .meta({ description: 'The heading of the column of ids, if it is not the one found.' }),
});
export type ImportQuery = z.infer<typeof importQuery>;

export const importColumn = z.object({
  letter: z.string(),
  heading: z.string().nullable(),
  usedAs: z
    .enum(['id', 'name', 'fleet', 'tags'])
    .nullable()
    .meta({ description: 'Null: ignored.' }),
});
export type ImportColumn = z.infer<typeof importColumn>;

export const importPreview = z
  .object({
    encoding: z.enum(['UTF-8', 'UTF-16LE', 'UTF-16BE', 'Windows-1252']),
    delimiter: z.string(),
    headerRow: z.int().nullable(),
    columns: z.array(importColumn),
    rows: z
      .array(
        z.object({
          row: z.int(),
          id: z.string(),
          name: z.string().nullable(),
          fleet: z.string(),
          tags: z.array(z.string()),
        }),
      )
      .meta({ description: 'The first good rows, as they would be enrolled.' }),
    rowCount: z.int().meta({ description: 'Rows below the header that are not blank.' }),
    validCount: z.int(),
    problems: z.array(fieldError).meta({ description: 'An import succeeds only with none.' }),
  })
  .meta({ id: 'ImportPreview' });
export type ImportPreview = z.infer<typeof importPreview>;

export const importResult = z
  .object({ mqttUrl: z.string(), devices: z.array(z.object({ id: z.string(), credentials })) })
  .meta({ id: 'ImportResult' });
