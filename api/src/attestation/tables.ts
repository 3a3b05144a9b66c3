import type { AttestationState } from '@sublet/schemas/http/attestation';
import type { Generated } from 'kysely';
import type { Finding, Stage, Verdict } from './rules/standing.ts';

// Only what the query builder reads. Writes are in bulk, with SQL of their own.
declare module '../platform/database.ts' {
  interface Tables {
    attestations: {
      device_id: string;
      nonce: string;
      image_bytes: number;
      challenged_digest: string;
      challenged_in_version: number;
      challenged_at: Date;
      stage: Stage;
      awaited_since: Date | null;
      contradictions: number;
      failed_sizes: number[];
      next_at: Date;
      verdict: Verdict;
      finding: Finding | null;
      answered_at: Date | null;
      verified_at: Date | null;
      stale_at: Date | null;
      waived_at: Date | null;
      waived_by: string | null;
      refused_replays: number;
      replayed_at: Date | null;
    };
    attestation_states: {
      device_id: string;
      state: AttestationState;
      staleness: 'image_changed' | 'unanswered' | 'too_old' | null;
    };
    attestation_news: {
      id: Generated<string>;
      device_id: string;
      is_image_newly_known: Generated<boolean>;
    };
    known_images: {
      digest: string;
      sha256: string;
      size_bytes: number;
      is_release: boolean;
      known_at: Date;
    };
  }
}
