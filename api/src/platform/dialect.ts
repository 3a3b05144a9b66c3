import {
  type DatabaseIntrospector,
  type Kysely,
  PostgresDialect,
  PostgresIntrospector,
  sql,
  type TableMetadata,
} from 'kysely';

/**
 * Gives tables without their columns, which is all that the migrator, its one user, needs.
 * Kysely's own looks up each column by name, before the migrator takes its lock, and so fails
 * when another process drops a table meanwhile: an old chunk, or one of the job queue's.
 */
class TableNames extends PostgresIntrospector {
  private readonly db: Kysely<unknown>;

  constructor(db: Kysely<unknown>) {
    super(db);
    this.db = db;
  }

  override async getTables(): Promise<TableMetadata[]> {
    const { rows } = await sql<{ name: string; schema: string }>`
      SELECT tablename AS name, schemaname AS schema FROM pg_tables`.execute(this.db);
    return rows.map((table) => ({ ...table, isView: false, columns: [] }));
  }
}

export class Dialect extends PostgresDialect {
  override createIntrospector(db: Kysely<unknown>): DatabaseIntrospector {
    return new TableNames(db);
  }
}
