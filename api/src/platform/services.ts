import type { Logger } from 'pino';
import type { Authority } from '../pki/authority.ts';
import type { Broker } from './broker.ts';
import type { Config } from './config.ts';
import type { Database } from './database.ts';
import type { Health } from './health.ts';
import type { LiveFeed } from './live.ts';

/** What a running API process has to work with. */
export interface Services {
  config: Config;
  log: Logger;
  db: Database;
  broker: Broker;
  authority: Authority;
  live: LiveFeed;
  health: Health;
}

/** Work that goes on in the background until it is stopped. */
export interface Running {
  stop: () => Promise<void>;
}
