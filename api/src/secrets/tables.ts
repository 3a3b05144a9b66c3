import type { SecretUse } from '@sublet/schemas/http/secrets';
import type { Generated } from 'kysely';

declare module '../platform/database.ts' {
  interface Tables {
    task_secrets: {
      id: Generated<string>;
      task_id: string;
      name: string;
      use: SecretUse;
      encrypted: Buffer;
      size_bytes: number;
      public_key_pem: string | null;
      changed_at: Date;
      by_tenant: boolean;
      held_back: Generated<boolean>;
    };
    sealed_secrets: {
      device_id: string;
      task_id: string;
      serial: string;
      point: Buffer;
      sealed: Buffer | null;
      secret_ids: string[];
      versions: number[];
      after_event_id: string;
    };
  }
}
