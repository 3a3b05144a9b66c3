import { type RawBuilder, sql } from 'kysely';

/**
 * Many rows as one parameter, to be selected from as `given`. The keys of `columns` are the rows'
 * property names, and its values their SQL types. Ingest's busiest tables use `Columns` instead.
 */
export function given<Row extends object>(
  rows: readonly Row[],
  columns: Record<keyof Row, string>,
): RawBuilder<unknown> {
  const definitions = Object.entries<string>(columns).map(([name, type]) => `"${name}" ${type}`);
  return sql`json_to_recordset(${JSON.stringify(rows)}) AS given (${sql.raw(definitions.join())})`;
}

/** The instant in a column of Unix milliseconds. */
export function instantIn(column: string): RawBuilder<Date> {
  return sql`to_timestamp(${sql.ref(column)}::float8 / 1000)`;
}
