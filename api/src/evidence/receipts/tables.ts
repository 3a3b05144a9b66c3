import type { SignedCounters } from '@sublet/schemas/mqtt/signed';

declare module '../../platform/database.ts' {
  interface Tables {
    receipts: {
      task_id: string;
      device_id: string;
      epoch: string;
      seq: string;
      time_ms: string;
      program_sha256: Buffer | null;
      tiers: SignedCounters[];
      signature: Buffer;
      certificate_serial: string;
      received_at: Date;
    };
    /** A key can have several rows: sum the ticks, and take the highest seq. */
    usage_by_epoch: {
      month: Date;
      task_id: string;
      tier_id: string;
      device_id: string;
      epoch: string;
      ticks: string;
      seq: string;
    };
  }
}
