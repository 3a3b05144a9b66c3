import { Socket } from 'node:net';
import pg from 'pg';

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_AFTER_MS = 10_000;
/** Each waiter holds its request in memory, for up to the timeout above. */
export const MAX_POOL_WAITERS = 2000;

export const READ_ONLY = '25006';
export const DISK_FULL = '53100';
export const POOL_IS_FULL = 'Too many queries are waiting for the database';

export function ignoreLostConnection(): void {
  // The pool replaces the connection, and a query in progress fails by itself.
}

type Connected = Parameters<pg.Pool['connect']>[0];

class BoundedPool extends pg.Pool {
  override connect(): Promise<pg.PoolClient>;
  override connect(connected: Connected): void;
  override connect(connected?: Connected): Promise<pg.PoolClient> | undefined {
    if (connected) {
      // Only the job queue asks in this way, and it has few workers.
      super.connect(connected);
      return undefined;
    }
    const isFull = this.waitingCount >= MAX_POOL_WAITERS;
    return isFull ? Promise.reject(new Error(POOL_IS_FULL)) : super.connect();
  }
}

/** Every connection of this process to one database, so that they can be watched and cut together. */
export class DatabaseLink {
  /** When a pooled query was last refused for each of these causes. */
  readonly refusedAtMs = { [READ_ONLY]: -Infinity, [DISK_FULL]: -Infinity };
  private readonly url: string;
  private readonly sockets = new Set<Socket>();
  private readonly poolNames = new Map<pg.Pool, string>();
  private bytesOfClosedSockets = 0;

  constructor(url: string) {
    this.url = url;
  }

  clientConfig(): pg.ClientConfig {
    return {
      connectionString: this.url,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_AFTER_MS,
      stream: () => this.newSocket(),
    };
  }

  openPool(name: string, max: number): pg.Pool {
    const pool = new BoundedPool({ ...this.clientConfig(), max });
    const readOnlyClients = new WeakSet<pg.ClientBase>();

    pool.on('error', ignoreLostConnection);
    pool.on('connect', (client) => {
      client.on('error', ignoreLostConnection);
      client.connection.on('errorMessage', ({ code }: pg.DatabaseError) => {
        if (code === READ_ONLY || code === DISK_FULL) this.refusedAtMs[code] = performance.now();
        if (code === READ_ONLY) readOnlyClients.add(client);
      });
    });
    // After a failover, such a connection would stay with the old primary for ever.
    pool.on('release', (_error, client) => {
      if (readOnlyClients.has(client)) void client.end();
    });

    this.forgetEndedPools();
    this.poolNames.set(pool, name);
    return pool;
  }

  pools(): [pg.Pool, string][] {
    this.forgetEndedPools();
    return [...this.poolNames];
  }

  bytesReceived(): number {
    let bytes = this.bytesOfClosedSockets;
    for (const socket of this.sockets) bytes += socket.bytesRead;
    return bytes;
  }

  /** Fails every query in progress. Their transactions roll back, and locks are claimed afresh. */
  cut(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  private newSocket(): Socket {
    const socket = new Socket();
    this.sockets.add(socket);
    socket.once('close', () => {
      this.bytesOfClosedSockets += socket.bytesRead;
      this.sockets.delete(socket);
    });
    return socket;
  }

  private forgetEndedPools(): void {
    for (const pool of this.poolNames.keys()) if (pool.ending) this.poolNames.delete(pool);
  }
}

const links = new Map<string, DatabaseLink>();

export function linkTo(url: string): DatabaseLink {
  const link = links.get(url) ?? new DatabaseLink(url);
  links.set(url, link);
  return link;
}
