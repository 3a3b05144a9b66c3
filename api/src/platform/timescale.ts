import { sql } from 'kysely';
import type { Database } from './database.ts';

export interface TimeSeriesTable {
  table: string;
  /** The column by which compressed rows are grouped. */
  segmentBy: string;
}

export type Edition = 'plain' | 'apache' | 'timescale';

const CHUNK_DAYS = 7;
/** Late usage rewrites the month before, and that is slow once compressed. */
const COMPRESS_AFTER_DAYS = 70;

export async function loadedEdition(db: Database): Promise<Edition> {
  const { rows } = await sql<{ license: string | null }>`
    SELECT current_setting('timescaledb.license', true) AS license
    FROM pg_extension WHERE extname = 'timescaledb'`.execute(db);
  if (rows[0] === undefined) return 'plain';
  return rows[0].license === 'timescale' ? 'timescale' : 'apache';
}

async function createExtensionIfLoaded(db: Database): Promise<void> {
  // The loader's setting exists only where the library is preloaded.
  const { rows } = await sql`
    SELECT FROM pg_settings WHERE name = 'timescaledb.disable_load'`.execute(db);
  if (rows.length > 0) await sql`CREATE EXTENSION IF NOT EXISTS timescaledb`.execute(db);
}

async function compressOldChunks(db: Database, { table, segmentBy }: TimeSeriesTable) {
  const { rows } = await sql`
    SELECT FROM timescaledb_information.hypertables
    WHERE hypertable_name = ${table} AND compression_enabled`.execute(db);
  if (rows.length > 0) return;

  await sql`
    ALTER TABLE ${sql.table(table)}
    SET (timescaledb.compress, timescaledb.compress_segmentby = ${sql.lit(segmentBy)})`.execute(db);
  await sql`
    SELECT add_compression_policy(${table}, make_interval(days => ${COMPRESS_AFTER_DAYS}))`.execute(
    db,
  );
}

/**
 * Uses as much of TimescaleDB as the server has. This runs at each start and not as a migration,
 * so that a database moved to a better edition gains from it.
 */
export function useTimescale(db: Database, tables: TimeSeriesTable[]): Promise<Edition> {
  return db.transaction().execute((trx) => useTimescaleIn(trx, tables));
}

/** The same, as a part of the caller's transaction. */
export async function useTimescaleIn(trx: Database, tables: TimeSeriesTable[]): Promise<Edition> {
  await sql`SELECT pg_advisory_xact_lock(hashtext('sublet:timescale'))`.execute(trx);
  await createExtensionIfLoaded(trx);
  const edition = await loadedEdition(trx);
  if (edition === 'plain') return edition;

  for (const series of tables) {
    await sql`
        SELECT create_hypertable(
          ${series.table}::regclass, 'day',
          chunk_time_interval => make_interval(days => ${CHUNK_DAYS}),
          create_default_indexes => false, if_not_exists => true, migrate_data => true
        )`.execute(trx);
    if (edition === 'timescale') await compressOldChunks(trx, series);
  }
  return edition;
}
