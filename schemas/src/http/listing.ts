import { z } from 'zod';
import { queryFlag, textLine } from './common.ts';

export const MAX_NAME_LENGTH = 200;

export const displayName = textLine(MAX_NAME_LENGTH);

/** Blank means no search, so that an emptied search box can be sent as it is. */
export const searchText = z
  .string()
  .trim()
  .max(MAX_NAME_LENGTH, `must be at most ${MAX_NAME_LENGTH} characters`)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must not contain control characters');

export const archivedFlag = queryFlag
  .optional()
  .meta({ description: '`true` lists the archived ones, which are otherwise left out.' });

export const NOTHING_TO_CHANGE = 'must hold at least one field to change';

export function changesSomething(body: object): boolean {
  return Object.keys(body).length > 0;
}
