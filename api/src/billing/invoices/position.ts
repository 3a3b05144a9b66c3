import { wholeDecimal } from '@sublet/schemas/http/common';

/** The cursor of a list that is ordered by a `position` column. Longer would overflow a bigint. */
export const positionKey = wholeDecimal.max(18);
