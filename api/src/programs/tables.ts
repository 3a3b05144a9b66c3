import type { Target } from '@sublet/schemas/http/programs';
import type { DesiredChild } from '@sublet/schemas/mqtt/desired';
import type { ColumnType, Generated } from 'kysely';

export type ProgramStatus = 'uploaded' | 'approved' | 'rejected' | 'withdrawn' | 'revoked';

declare module '../platform/database.ts' {
  interface Tables {
    programs: {
      id: string;
      position: Generated<string>;
      task_id: string;
      label: string | null;
      child_name: string | null;
      copies: Generated<number>;
      status: Generated<ProgramStatus>;
      module: Buffer | null;
      sha256: string;
      file_bytes: number;
      code_bytes: number;
      min_memory_bytes: number;
      imports: string[];
      needs: Generated<string[]>;
      stack_bytes: number;
      memory_bytes: number;
      uploaded_at: Date;
      uploaded_by: string;
      precedence: number | null;
      decided_at: Date | null;
      decided_by: string | null;
      reason: string | null;
    };
    task_programs: {
      task_id: string;
      program_ids: string[];
      children: ColumnType<DesiredChild[], never, string>;
      child_stack_bytes: Generated<number>;
      child_code_bytes: Generated<number>;
      oversized_revision_id: string | null;
    };
    images: {
      digest: string;
      target: Target;
      version: string;
      recorded_at: Date;
      recorded_by: string;
    };
    image_files: { digest: string; sha256: string; size_bytes: number; recorded_at: Date };
    image_programs: { image_digest: string; program_id: string; flash_bytes: number };
    fleet_images: { fleet_id: string; image_digest: string; position: Generated<string> };
    program_waits: { placement_id: string; since: Date; until: Date | null };
  }
}
