import type { Generated } from 'kysely';

declare module '../../platform/database.ts' {
  interface Tables {
    standing_placements: {
      id: Generated<string>;
      position: Generated<string>;
      task_id: string;
      fleet_id: string | null;
      tag: string | null;
      created_at: Date;
      created_by: string;
      ended_at: Date | null;
    };
    standing_matches: { standing_id: string; device_id: string };
    standing_devices: {
      standing_id: string;
      device_id: string;
      settled: Generated<boolean>;
      refusal: string | null;
    };
  }
}
