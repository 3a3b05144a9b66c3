import type { ColumnType, Generated } from 'kysely';

declare module '../platform/database.ts' {
  interface Tables {
    release_keys: {
      id: string;
      name: string;
      point: Buffer;
      added_at: Date;
      added_by: string;
      retired_at: Date | null;
    };
    releases: {
      id: string;
      position: Generated<string>;
      digest: string;
      chip: string;
      project: string;
      version: string;
      security_version: ColumnType<string, number, never>;
      size_bytes: number;
      sha256: string;
      signature: string;
      key_id: string;
      trusted_key_ids: Generated<string[]>;
      notes: string | null;
      uploaded_at: Date;
      uploaded_by: string;
      withdrawn_at: Date | null;
    };
    release_parts: { release_id: string; position: number; bytes: Buffer };
    update_offers: { device_id: string; release_id: string; attempt: number };
  }
}
