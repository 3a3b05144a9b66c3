import type { MessageKind } from '@sublet/schemas/mqtt/data';
import type { Generated } from 'kysely';
import type { StoredSecret } from '../webhooks/stored-secret.ts';

export interface MessageRow {
  task_id: string;
  number: string;
  device_id: string;
  kind: MessageKind;
  topic: string | null;
  at: Date;
  payload: Buffer;
  fields: Record<string, number> | null;
}

declare module '../platform/database.ts' {
  interface Tables {
    messages: MessageRow;
    message_counters: { task_id: string; last_number: Generated<string> };
    message_allowances: {
      task_id: string;
      device_id: string;
      bytes_per_hour: number;
      spent_until_ms: number;
    };
    message_counts: {
      task_id: string;
      hour: Date;
      stored: string;
      stored_bytes: string;
      dropped_on_devices: string;
      dropped_by_server: string;
    };
    message_webhooks: StoredSecret & {
      task_id: string;
      id: Generated<string>;
      url: string;
      sent_through: string;
      trying_through: string | null;
      failed_attempts: Generated<number>;
      next_attempt_at: Date | null;
      last_attempt_at: Date | null;
      last_error: string | null;
    };
  }
}
