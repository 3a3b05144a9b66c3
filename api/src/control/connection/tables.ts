import type { ConnectionSetting, ConnectionState } from '@sublet/schemas/http/connection';

declare module '../../platform/database.ts' {
  interface Tables {
    device_restarts: { device_id: string; version: number; requested_at: Date };
    connection_changes: {
      device_id: string;
      setting: ConnectionSetting;
      value: string;
      sealed_password: Buffer | null;
      state: ConnectionState;
      first_revision: number | null;
      revision: number | null;
      requested_at: Date;
      settled_at: Date | null;
    };
  }
}
