import { spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Programs } from '../programs/programs.ts';
import { errorCode, errorMessage, StackError } from '../system/errors.ts';
import { LOOPBACK } from '../system/ports.ts';
import { inspectProcess } from '../system/processes.ts';
import { checkClusterVersion, createCluster, majorVersion, USER } from './cluster.ts';
import { prepareDatabaseAccount } from './database-account.ts';
import { Service } from './service.ts';

const INVALID_PASSWORD = '28P01';

export interface DatabaseOptions {
  programs: Programs;
  dataDir: string;
  port: number;
  password: string;
  /** Server settings that replace the usual ones. */
  settings?: Record<string, string>;
  signal?: AbortSignal;
}

export interface Database {
  service: Service;
  /** Of the database `sublet`. */
  url: string;
}

export async function startDatabase(options: DatabaseOptions): Promise<Database> {
  const { programs, dataDir, port, password, signal } = options;
  const postgres = programs('postgres');
  const dir = join(dataDir, 'postgres');
  const version = await majorVersion(postgres);
  const account = await prepareDatabaseAccount(dir);

  if (!existsSync(join(dir, 'data'))) await createCluster(options, dir, account, version);
  await checkClusterVersion(dir, version);

  const settings = { ...serverSettings(port, findsTimescale(postgres)), ...options.settings };
  const flags = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
  const url = databaseUrl(port, password);

  const service = new Service({
    name: 'database',
    dataDir,
    // PostgreSQL's fast shutdown. On SIGTERM it would wait for every client to leave.
    stopSignal: 'SIGINT',
    spawn(base, log) {
      removeStaleLock(dir);
      const args = ['-D', `${account.home}/data`, ...flags];
      return account.spawnAs(log, (asUser) => spawn(postgres, args, { ...base, ...asUser }));
    },
    isReady: () => createDatabaseIfMissing(new URL('/postgres', url).href),
  });
  await startOnceOldBackendsEnd(service, signal);
  return { service, url };
}

export function databaseUrl(port: number, password: string): string {
  return `postgres://${USER}:${encodeURIComponent(password)}@${LOOPBACK}:${port}/sublet`;
}

/** Runs one statement on a connection of its own. */
export async function queryOnce(url: string, statement: string): Promise<pg.QueryResult> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  // A lost connection also rejects the query, which is where it is handled.
  client.on('error', () => undefined);
  await client.connect();
  try {
    return await client.query(statement);
  } finally {
    await client.end();
  }
}

function serverSettings(port: number, hasTimescale: boolean): Record<string, string> {
  const memoryMb = Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 20;
  return {
    port: String(port),
    listen_addresses: LOOPBACK,
    unix_socket_directories: '',
    timezone: 'UTC',
    log_timezone: 'UTC',
    jit: 'off',
    shared_buffers: `${Math.round(Math.min(memoryMb / 8, 1024))}MB`,
    effective_cache_size: `${Math.round(memoryMb / 2)}MB`,
    work_mem: '32MB',
    maintenance_work_mem: '128MB',
    random_page_cost: '1.1',
    // Ingest rewrites the same pages all the time, and each checkpoint logs them whole again.
    max_wal_size: '2GB',
    checkpoint_timeout: '15min',
    wal_buffers: '32MB',
    autovacuum_naptime: '15s',
    // A query over a year of chunks locks each of them.
    max_locks_per_transaction: '256',
    ...(hasTimescale && {
      shared_preload_libraries: 'timescaledb',
      'timescaledb.telemetry_level': 'off',
    }),
  };
}

function findsTimescale(postgres: string): boolean {
  const prefix = dirname(dirname(postgres));
  return ['lib', 'lib/postgresql', 'lib64/pgsql'].some((libraries) =>
    ['so', 'dylib'].some((suffix) => existsSync(join(prefix, libraries, `timescaledb.${suffix}`))),
  );
}

/** PostgreSQL takes an unreaped process, or any other with the old id, for a running server. */
function removeStaleLock(dir: string): void {
  const lockFile = join(dir, 'data/postmaster.pid');
  if (!existsSync(lockFile)) return;
  const pid = Number.parseInt(readFileSync(lockFile, 'utf8'));
  if (inspectProcess(pid)?.name !== 'postgres') rmSync(lockFile);
}

/** The backends of a killed server linger a moment, and a new one refuses to start beside them. */
async function startOnceOldBackendsEnd(service: Service, signal?: AbortSignal): Promise<void> {
  for (let attemptsLeft = 20; ; attemptsLeft--) {
    try {
      await service.start(signal);
      return;
    } catch (error) {
      if (attemptsLeft === 0 || !errorMessage(error).includes('is still in use')) throw error;
      await sleep(500, undefined, { signal });
    }
  }
}

/** False while the server does not take connections yet. */
async function createDatabaseIfMissing(maintenanceUrl: string): Promise<boolean> {
  let found: pg.QueryResult;
  try {
    found = await queryOnce(maintenanceUrl, "SELECT FROM pg_database WHERE datname = 'sublet'");
  } catch (error) {
    if (errorCode(error) !== INVALID_PASSWORD) return false;
    throw new StackError("The database refuses the password in the data folder's stack.json.");
  }
  if (found.rowCount === 0) await queryOnce(maintenanceUrl, 'CREATE DATABASE sublet');
  return true;
}
