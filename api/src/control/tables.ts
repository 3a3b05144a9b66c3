import type { Generated } from 'kysely';

export type BanCause = 'operator' | 'budget';

declare module '../platform/database.ts' {
  interface Tables {
    desired_watermark: { word: string };
    bans: {
      id: Generated<string>;
      position: Generated<string>;
      tenant_id: string;
      task_id: string | null;
      on_listed_devices: boolean;
      cause: BanCause;
      reason: string;
      created_at: Date;
      created_by: string;
      expires_at: Date | null;
      lifted_at: Date | null;
      lifted_by: string | null;
    };
    ban_devices: { ban_id: string; device_id: string; version: number };
    ban_targets: {
      ban_id: string;
      lifted_at: Date | null;
      device_id: string;
      task_id: string;
      version: number;
    };
    budget_actions: {
      id: Generated<string>;
      tenant_id: string;
      month: string;
      action: 'spot' | 'stop';
      budget: string;
      ban_id: string | null;
      started_at: Date;
      ended_at: Date | null;
    };
    running_tiers: { task_id: string; tier_id: string };
  }
}
