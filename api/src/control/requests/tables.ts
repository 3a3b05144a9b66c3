import type { RequestState } from '@sublet/schemas/http/requests';
import type { Generated } from 'kysely';

declare module '../../platform/database.ts' {
  interface Tables {
    tenant_requests: {
      id: Generated<string>;
      position: Generated<string>;
      task_id: string;
      kind: 'tier' | 'place';
      target_id: string;
      device_count: number | null;
      note: string | null;
      state: Generated<RequestState>;
      created_at: Date;
      created_by: string;
      closed_at: Date | null;
      closed_by: string | null;
      reason: string | null;
      placed_count: number | null;
    };
  }
}
