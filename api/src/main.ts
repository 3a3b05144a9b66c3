import { setFlagsFromString } from 'node:v8';
import { startApi } from './api.ts';
import { type Config, readConfig, SetupError } from './platform/config.ts';
import { createLog } from './platform/log.ts';
import { untilAborted } from './platform/repeat.ts';

// On a large machine V8 lets garbage reach four times the live heap, and a backlog makes plenty.
setFlagsFromString('--heap-growing-percent=40');
// One slow transaction can convince V8 that ingest's objects live long. It then makes them all in
// the old heap, which doubles the cost of a report from there on.
setFlagsFromString('--no-allocation-site-pretenuring');
// So little survives that helper threads cost more than they save, on cores that the database needs.
setFlagsFromString('--no-parallel-scavenge');

const stopping = new AbortController();

/** Nothing is lost by it: what was not committed is delivered again, or rolled back. */
function exitAtDeadline(config: Config): void {
  setTimeout(() => {
    createLog(config).error('Exiting at the deadline, with work unfinished');
    process.exit(1);
  }, config.shutdownDelayMs + config.shutdownMs);
}

async function run(config: Config): Promise<void> {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort());
  stopping.signal.addEventListener('abort', () => exitAtDeadline(config));
  // Node would print the whole error, and a driver's may hold its connection's password.
  process.on('uncaughtException', (error) => {
    createLog(config).fatal({ err: error }, 'Exiting after an unexpected error');
    process.exit(1);
  });

  // The job queue prints an error this way when it stops in an outage. Every line must be JSON.
  console.trace = (error: unknown) => createLog(config).debug({ err: error }, 'Traced');

  const api = await startApi(config, stopping.signal);
  await untilAborted(stopping.signal);
  await api.stop();
}

try {
  await run(readConfig(process.env));
} catch (error) {
  if (error instanceof SetupError) console.error(error.message);
  else if (error !== stopping.signal.reason) throw error;
  process.exitCode = error instanceof SetupError ? 1 : 0;
}
// A job that was released may still be running.
process.exit();
