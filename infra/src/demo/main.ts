import { readAccess } from '../system/api-client.ts';
import { StackError } from '../system/errors.ts';
import { runDemo } from './demo.ts';

const WATCH_PARENT_MS = 1000;

// The demo is safe to kill at any moment, so stopping needs no tidying up.
const parentPid = process.ppid;
setInterval(() => {
  if (process.ppid !== parentPid) process.exit();
}, WATCH_PARENT_MS);
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => process.exit());

try {
  const [dataDir] = process.argv.slice(2);
  if (dataDir === undefined) throw new StackError('Give the data folder as the argument.');
  await runDemo(dataDir, await readAccess(dataDir));
} catch (error) {
  console.error(error instanceof StackError ? error.message : error);
  process.exit(1);
}
