const PARENT_CHECK_INTERVAL_MS = 200;

export function abortOnStopSignal(): AbortSignal {
  const controller = new AbortController();
  // These stay in place while stopping: under npm, one Ctrl-C arrives twice.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  // A closed terminal or pipe must not cut an orderly stop short.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  whenNpmIsKilled(() => controller.abort());
  return controller.signal;
}

/** To whoever typed `npm start`, npm is the process, and it cannot pass on a SIGKILL. */
function whenNpmIsKilled(stop: () => void): void {
  if (!process.env.npm_lifecycle_script?.includes('sublet.mjs')) return;
  const npm = process.ppid;
  setInterval(() => {
    if (process.ppid !== npm) stop();
  }, PARENT_CHECK_INTERVAL_MS).unref();
}
