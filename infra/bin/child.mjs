// Runs one of Sublet's programs for a command that is already running: child.mjs api|demo [ARGUMENTS]
import { runProgram } from './run-program.mjs';

const [program] = process.argv.splice(2, 1);
if (program !== 'api' && program !== 'demo') {
  console.error('Usage: node infra/bin/child.mjs api|demo [ARGUMENTS]');
  process.exit(2);
}
await runProgram(program);
