import type { AlertKind } from '@sublet/schemas/http/alerts';
import type { Generated, Selectable } from 'kysely';
import type { Tables } from '../platform/database.ts';

declare module '../platform/database.ts' {
  interface Tables {
    alerts: {
      id: Generated<string>;
      position: Generated<string>;
      kind: AlertKind;
      subject: string;
      title: string;
      detail: string;
      link: string | null;
      count: number;
      devices: string[];
      first_seen_at: Date;
      opened_at: Date | null;
      clear_since: Date | null;
      resolved_at: Date | null;
      notified_at: Date | null;
      baseline_count: number;
      peak_count: number;
      peak_title: string;
      acknowledged_at: Date | null;
      acknowledged_by: string | null;
      silenced_until: Date | null;
    };
    alert_settings: { recipients: string[] };
    broker_drops: { messages: string; changed_at: Date | null };
  }
}

export type AlertRow = Selectable<Tables['alerts']>;

/** A condition that holds now, with everything that it holds for gathered into one. */
export type Finding = Pick<
  AlertRow,
  'kind' | 'subject' | 'title' | 'detail' | 'link' | 'count' | 'devices'
>;
