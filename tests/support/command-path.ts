// Apart from command.ts, which needs Vitest, so that browser tests and benchmarks can use it.
import { join } from 'node:path';
import { repositoryRoot } from '@sublet/infra/system/host';

/** The script behind the `sublet` command. */
export const COMMAND = join(repositoryRoot, 'infra/bin/sublet.mjs');
