import type { DatabaseState } from '@sublet/schemas/http/system';
import type { DatabaseWatch } from './database-watch.ts';

const DATABASE_FAULTS: Record<DatabaseState, string | undefined> = {
  ok: undefined,
  starting: 'The database is being prepared.',
  unreachable: 'The database cannot be reached.',
  not_answering: 'The database does not answer.',
  read_only: 'The database is read-only.',
  cannot_write: 'The database cannot write. Its disk may be full.',
};

const STOPPING = 'This process is stopping.';

/** Gives what is wrong, or `undefined`. It must not wait for anything. */
type Check = () => string | undefined;

/** How this process is doing, from its start to its stop. */
export class Health {
  /** Set first in a shutdown, while requests are still served. */
  isStopping = false;
  hasStarted = false;
  /** Aborted when no more requests are taken. What never ends by itself must then end. */
  readonly closing = new AbortController();
  private readonly watch: DatabaseWatch;
  private readonly checks: Record<string, Check>;

  constructor(watch: DatabaseWatch) {
    this.watch = watch;
    this.checks = { database: () => DATABASE_FAULTS[this.database] };
  }

  get database(): DatabaseState {
    return this.watch.state;
  }

  addCheck(name: string, check: Check): void {
    this.checks[name] = check;
  }

  readiness() {
    const faults = Object.entries(this.checks).map(([name, check]) => [name, check()] as const);
    const causes = faults.flatMap(([, fault]) => fault ?? []);
    if (this.isStopping) causes.unshift(STOPPING);
    return {
      ready: causes.length === 0,
      checks: Object.fromEntries(faults.map(([name, fault]) => [name, fault === undefined])),
      causes,
    };
  }

  /** Why a request should not even be tried. A database that is merely down refuses by itself. */
  refusal(): string | undefined {
    if (this.closing.signal.aborted) return STOPPING;
    const wouldWait = !this.hasStarted || this.database === 'not_answering';
    return wouldWait ? DATABASE_FAULTS[this.database] : undefined;
  }
}
