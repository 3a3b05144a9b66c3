import type { Generated } from 'kysely';

declare module '../../platform/database.ts' {
  interface Tables {
    disputes: {
      id: Generated<string>;
      position: Generated<string>;
      invoice_id: string;
      line_id: string;
      message: string;
      opened_at: Date;
      reply: string | null;
      answered_at: Date | null;
      credit_note_id: string | null;
    };
  }
}
