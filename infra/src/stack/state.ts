import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '@sublet/api/pki/files';
import { z } from 'zod';
import { StackError } from '../system/errors.ts';

const port = z.int().min(1).max(65_535).optional();

const stateSchema = z.object({
  databasePassword: z.string(),
  brokerPassword: z.string(),
  ports: z.object({ http: port, devices: port, services: port, database: port }),
  /** Whether the folder is for the demo. The first start decides, for good. */
  demo: z.boolean().optional(),
  /** Kept here so that access.json holds the same token after a restart. */
  token: z.string().optional(),
});

/** What a data folder remembers from one start to the next. */
export type State = z.infer<typeof stateSchema>;

export const stateFile = (dataDir: string) => join(dataDir, 'stack.json');

export async function loadState(dataDir: string): Promise<State> {
  const path = stateFile(dataDir);
  if (!existsSync(path)) {
    const password = () => randomBytes(24).toString('hex');
    return { databasePassword: password(), brokerPassword: password(), ports: {} };
  }
  const text = await readFile(path, 'utf8');
  try {
    return stateSchema.parse(JSON.parse(text));
  } catch {
    // The parser's message could quote a password.
    throw new StackError(`${path} is damaged. Restore it from a backup.`);
  }
}

export function saveState(dataDir: string, state: State): Promise<void> {
  return writeAtomically(stateFile(dataDir), `${JSON.stringify(state, null, 2)}\n`);
}
