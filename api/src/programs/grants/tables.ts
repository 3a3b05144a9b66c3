import type { GrantState } from '@sublet/schemas/http/grants';
import type { Generated } from 'kysely';

declare module '../../platform/database.ts' {
  interface Tables {
    grants: {
      id: Generated<string>;
      position: Generated<string>;
      task_id: string;
      need: string;
      peer_id: string | null;
      status: Generated<GrantState>;
      shown_status: Generated<GrantState>;
      is_current: Generated<boolean>;
      reason: string | null;
      requested_at: Date;
      decided_at: Date | null;
      decided_by: string | null;
    };
  }
}
