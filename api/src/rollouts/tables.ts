import type { RolloutSettings, RolloutState, UpdateState } from '@sublet/schemas/http/rollouts';
import type { Generated, Selectable } from 'kysely';
import type { Tables } from '../platform/database.ts';

declare module '../platform/database.ts' {
  interface Tables {
    rollouts: {
      id: Generated<string>;
      position: Generated<string>;
      name: string;
      release_id: string | null;
      fleet_id: string | null;
      tag: string | null;
      return_of: string | null;
      settings: RolloutSettings;
      state: RolloutState;
      wave: Generated<number>;
      last_wave: number;
      wave_started_at: Date;
      soak_started_at: Date | null;
      halt_reason: string | null;
      replaced_release_id: string | null;
      created_at: Date;
      created_by: string;
      completed_at: Date | null;
      aborted_at: Date | null;
    };
    rollout_devices: {
      rollout_id: string;
      device_id: string;
      fleet_id: string;
      release_id: string | null;
      wave: number | null;
      state: UpdateState;
      reason: string | null;
      is_followed: boolean;
      joined_later: boolean;
      is_excused: boolean;
      attempt: number | null;
      received_bytes: number;
      previous_digest: string | null;
      previous_version: string | null;
      previous_programs: string[] | null;
      offered_at: Date | null;
      progress_at: Date | null;
      not_before: Date | null;
      unheard_offers: number;
      booted_at: Date | null;
      finished_at: Date | null;
    };
    rollout_tallies: {
      rollout_id: string;
      wave: number;
      state: UpdateState | 'crashing';
      is_excused: boolean;
      devices: number;
    };
    rollout_events: {
      id: Generated<string>;
      rollout_id: string;
      at: Date;
      kind: string;
      message: string;
      actor: string | null;
    };
    fleet_releases: { fleet_id: string; release_id: string; rollout_id: string; since: Date };
    update_failures: { device_id: string; in_a_row: number; resting_until: Date | null };
    rollout_clock: { watched_at: Date };
    rollout_news: { rollout_id: string; device_id: string };
    device_moves: { device_id: string };
  }
}

export type RolloutRow = Selectable<Tables['rollouts']>;
export type Tally = Omit<Tables['rollout_tallies'], 'rollout_id'>;
