import { setFlagsFromString } from 'node:v8';
import { startApi } from './api.ts';
import { readConfig, SetupError } from './platform/config.ts';

// On a large machine V8 lets garbage reach four times the live heap, and a backlog makes plenty.
setFlagsFromString('--heap-growing-percent=40');

try {
  const api = await startApi(readConfig(process.env));
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => void api.stop());
  }
} catch (error) {
  console.error(error instanceof SetupError ? error.message : error);
  process.exitCode = 1;
}
