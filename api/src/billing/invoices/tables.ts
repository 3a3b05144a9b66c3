import type { ColumnType, Generated } from 'kysely';

declare module '../../platform/database.ts' {
  interface Tables {
    payments: {
      id: Generated<string>;
      invoice_id: string;
      amount: string;
      /** Select it as text: the driver reads a date in the server's time zone. */
      paid_on: ColumnType<never, string, string>;
      reference: string | null;
      recorded_at: Date;
    };
  }
}
