import { startApi } from './api.ts';
import { readConfig, SetupError } from './platform/config.ts';

try {
  const api = await startApi(readConfig(process.env));
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => void api.stop());
  }
} catch (error) {
  console.error(error instanceof SetupError ? error.message : error);
  process.exitCode = 1;
}
