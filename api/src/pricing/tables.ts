import type { Terms } from '@sublet/schemas/http/prices';
import type { Generated, JSONColumnType } from 'kysely';

declare module '../platform/database.ts' {
  interface Tables {
    plans: {
      id: string;
      name: string;
      currency: string;
      is_default: Generated<boolean>;
      offered: Generated<boolean>;
      created_at: Generated<Date>;
    };
    plan_versions: { plan_id: string; from_month: string; terms: JSONColumnType<Terms> };
    tenant_absences: { tenant_id: string; since: Date; until: Date };
    tenant_plans: { tenant_id: string; from_month: string; plan_id: string };
  }
}
