import type { Presence, RefusalCause } from '@sublet/schemas/http/device-state';
import type { HoldCause } from '@sublet/schemas/http/holds';
import type { ReportedServices } from '@sublet/schemas/mqtt/diagnosis';
import type { SignedKind } from './rules/signed.ts';

// Only what the query builder reads. Ingest writes in bulk, with SQL of its own.
declare module '../platform/database.ts' {
  interface Tables {
    device_presence: {
      device_id: string;
      presence: Presence;
      overdue_at: Date | null;
      last_seen_at: Date | null;
      clock_flagged: boolean;
      confirmed_version: string;
    };
    reported_bans: { device_id: string; task_id: string; cause: string; until: Date | null };
    device_inventories: {
      device_id: string;
      reported_at: Date;
      chip: string;
      firmware_version: string;
      image_digest: string;
      takes_connection: boolean;
      connection_revision: string;
      failed_connection_revision: string | null;
      on_trial: boolean;
      takes_updates: boolean;
      update_attempt: string | null;
      update_stage: string | null;
      update_received_bytes: string | null;
      update_reason: string | null;
      services: ReportedServices;
    };
    reported_programs: {
      device_id: string;
      task_id: string;
      program_id: string | null;
      state: string;
    };
    holds: {
      id: string;
      device_id: string;
      epoch: string;
      task_id: string;
      tier_id: string;
      cause: HoldCause;
      reported_ticks: string;
      mark_ticks: string;
      held_ticks: string;
      span_from: Date;
      span_to: Date;
      held_at: Date;
    };
    unbilled_ticks: {
      device_id: string;
      task_id: string;
      reason: 'written_off' | 'discarded';
      ticks: string;
      last_at: Date;
    };
    signed_inbox: {
      id: string;
      kind: SignedKind;
      device_id: string;
      received_at: Date;
      body: unknown;
      retry_at: Date | null;
    };
    refusals: {
      device_id: string;
      cause: RefusalCause;
      count: string;
      last_at: Date;
      detail: string;
      sample: string;
    };
  }
}
