import { z } from 'zod';
import { deviceToken } from './report.ts';

/** The birth message and the last will of one connection. */
export const status = z.object({
  state: z.enum(['online', 'offline']),
  connection: deviceToken,
});
export type Status = z.infer<typeof status>;
