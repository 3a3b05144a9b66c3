import { type RawBuilder, sql } from 'kysely';

/** No text may hold a line break or be empty, as is true of ids, epochs and JSON. */
type Value = string | number | boolean | null | undefined;

/**
 * Rows gathered by column, to be selected from as `given`. For the tables that every report
 * touches: both sides handle a few long texts much faster than one JSON object for each row.
 */
export class Columns<Name extends string> {
  private readonly names: Name[];
  private readonly values: Value[][];
  private readonly types: Record<Name, string>;

  /** The keys are the columns' names, and the values their SQL types. */
  constructor(types: Record<Name, string>) {
    this.types = types;
    this.names = Object.keys(types) as Name[];
    this.values = this.names.map(() => []);
  }

  get rowCount(): number {
    return this.values[0]?.length ?? 0;
  }

  /** Takes a value for each column, in their order. */
  add(...row: Value[]): void {
    for (let index = 0; index < row.length; index++) this.values[index]?.push(row[index]);
  }

  /** Gives the rows so far, and forgets them. */
  take(): RawBuilder<unknown> {
    const columns = this.names.map((name, index) => {
      const lines = this.values[index]?.splice(0).join('\n');
      return sql`string_to_table(${lines}, E'\n', '')::${sql.raw(this.types[name])} AS ${sql.id(name)}`;
    });
    return sql`(SELECT ${sql.join(columns)}) AS given`;
  }
}
