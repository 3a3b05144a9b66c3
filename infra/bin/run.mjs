// Runs a TypeScript file of this repository, even in a fresh clone: run.mjs FILE [ARGUMENTS]
import { runTypeScript, setUp } from './launch.mjs';

const [entry] = process.argv.splice(2, 1);
if (entry === undefined) {
  console.error('Usage: node infra/bin/run.mjs FILE [ARGUMENTS]');
  process.exit(2);
}
await setUp();
await runTypeScript(entry);
