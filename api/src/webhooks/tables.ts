import type { DeliveryState, EventType } from '@sublet/schemas/http/webhooks';
import type { Generated } from 'kysely';
import type { StoredSecret } from './stored-secret.ts';

declare module '../platform/database.ts' {
  interface Tables {
    webhooks: StoredSecret & {
      id: Generated<string>;
      url: string;
      events: EventType[];
      enabled: boolean;
      resting_until: Date | null;
      created_at: Generated<Date>;
    };
    webhook_deliveries: {
      id: Generated<string>;
      position: Generated<string>;
      webhook_id: string;
      type: string;
      body: string;
      state: Generated<DeliveryState>;
      attempts: Generated<number>;
      created_at: Generated<Date>;
      next_attempt_at: Date | null;
      last_attempt_at: Date | null;
      last_status: number | null;
      last_answer: string | null;
      last_error: string | null;
    };
  }
}
