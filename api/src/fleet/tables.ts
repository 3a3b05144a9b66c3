import type { Renewal } from '@sublet/schemas/http/certificates';
import type { Chip } from '@sublet/schemas/http/fleets';
import type { SchedulingPolicy, TierKind } from '@sublet/schemas/mqtt/desired';
import type { Generated } from 'kysely';

interface TaskShape {
  tier_id: string;
  stack_bytes: number;
  memory_bytes: number;
  code_bytes: number;
  secret_bytes: Generated<number>;
}

declare module '../platform/database.ts' {
  interface Tables {
    fleets: {
      id: string;
      name: string;
      chip: Chip;
      policy: Generated<SchedulingPolicy>;
      slice_ms: Generated<number>;
      rounds_per_wake: Generated<number>;
      sleep_ms: Generated<number>;
      report_interval_ms: Generated<number>;
      awake_ma: Generated<number>;
      radio_ma: Generated<number>;
      asleep_ma: Generated<number>;
      radio_ms_per_report: Generated<number>;
      battery_mah: number | null;
      volts: Generated<number>;
      created_at: Generated<Date>;
      task_slots: Generated<number>;
      tenant_memory_bytes: number | null;
      open_to_requests: Generated<boolean>;
    };
    tiers: {
      id: string;
      name: string;
      position: Generated<number>;
      kind: TierKind;
      weight: number;
      slice_ms: number;
      budget_ms: number | null;
      period_ms: number | null;
    };
    tenants: {
      id: string;
      name: string;
      currency: string;
      colour_index: Generated<number>;
      created_at: Generated<Date>;
      archived_at: Date | null;
    };
    tasks: TaskShape & {
      id: string;
      tenant_id: string;
      message_bytes_per_hour: number | null;
      created_at: Generated<Date>;
      archived_at: Date | null;
    };
    task_revisions: TaskShape & { id: Generated<string>; task_id: string; since: Date };
    devices: {
      id: string;
      fleet_id: string;
      name: string | null;
      tags: Generated<string[]>;
      simulated: Generated<boolean>;
      desired_version: Generated<number>;
      enrolled_at: Generated<Date>;
      archived_at: Date | null;
    };
    devices_with_presence: Tables['devices'] &
      Omit<Tables['device_presence'], 'device_id' | 'overdue_at'>;
    device_certificates: {
      serial: string;
      device_id: string;
      certificate_pem: string;
      issued_at: Generated<Date>;
      expires_at: Date;
      revoked_at: Date | null;
      enforced_at: Date | null;
      recheck_at: Date | null;
      renewal: Renewal | null;
      secrets_refused_at: Date | null;
    };
    placements: {
      id: Generated<string>;
      task_id: string;
      device_id: string;
      since: Date;
      until: Date | null;
      added_in_version: number;
      removed_in_version: number | null;
      changed_in_version: number | null;
      ban_cleared_in_version: number | null;
      by_standing: Generated<boolean>;
    };
    desired_outbox: { device_id: string; version: number };
  }
}
