import type { Party } from '@sublet/schemas/http/invoice-document';
import type { DraftWarning } from '@sublet/schemas/http/month-end';
import { endOfMonth, startOfMonth } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { given } from '../../platform/rows.ts';
import { byTenant } from '../bills/measures.ts';
import { readPartiesOfEach } from '../invoices/parties.ts';
import { unprintableCharacters } from '../pdf/fonts.ts';
import type { Account } from '../rules/account.ts';
import type { Draft } from '../rules/draft.ts';
import {
  detailsWarning,
  deviceWarning,
  type DeviceWarningKind,
  unpricedWarning,
  unprintableWarning,
} from '../rules/warnings.ts';

const DEVICES_NAMED = 5;

export interface OpenDraft {
  account: Account;
  draft: Draft;
}

interface Found {
  tenant: string;
  kind: DeviceWarningKind;
  count: number;
  devices: string[];
}

async function findDeviceWarnings(db: Database, month: string, drafts: OpenDraft[]) {
  const tenantIds = drafts.map(({ account }) => account.id);
  const monthsBilled = drafts.flatMap(({ account, draft }) =>
    [...new Set([month, ...draft.statement.lines.map((line) => line.month)])].map((billed) => ({
      tenant_id: account.id,
      month: billed,
    })),
  );
  const from = startOfMonth(month);
  const to = endOfMonth(month);
  const isSilent = sql`(last_seen_at IS NULL OR last_seen_at < least(until, ${to}))`;
  const isUnconfirmed = sql`coalesce(reported_version, 0) < added_in_version`;

  const { rows } = await sql<Found>`
    WITH placed AS (
      SELECT tenant_id, task_id, device_id,
        ${isSilent} AS is_silent, ${isUnconfirmed} AS is_unconfirmed
      FROM placements JOIN tasks ON tasks.id = task_id LEFT JOIN device_states USING (device_id)
      WHERE ${isAnyOf('tenant_id', tenantIds)} AND greatest(since, ${from}) < least(until, ${to})
        AND (${isSilent} OR ${isUnconfirmed})
    ),
    findings (tenant, kind, device_id) AS (
      SELECT tenant_id, 'held_usage', device_id FROM holds JOIN tasks ON tasks.id = task_id
      WHERE ${isAnyOf('tenant_id', tenantIds)} AND span_from < ${to} AND span_to > ${from}
      UNION
      SELECT tenant_id, 'silent_devices', device_id FROM placed WHERE is_silent
      UNION
      SELECT tenant_id, 'unconfirmed_placements', device_id FROM placed
      WHERE is_unconfirmed AND (
        SELECT true FROM usage_by_device AS used
        WHERE (used.device_id, used.task_id) = (placed.device_id, placed.task_id)
          AND day >= ${`${month}-01`}::date
        LIMIT 1
      ) IS NULL AND NOT EXISTS (
        SELECT FROM usage_archived AS used
        WHERE (used.device_id, used.task_id) = (placed.device_id, placed.task_id)
          AND used.month = ${`${month}-01`}::date
      )
      UNION
      SELECT tenant_id, 'overfull_hours', device_id FROM overfull_hours, LATERAL (
        SELECT DISTINCT tenant_id FROM usage_by_device AS used JOIN tasks ON tasks.id = task_id
        WHERE used.device_id = overfull_hours.device_id AND day = utc_day(hour)
        UNION
        SELECT tenant_id FROM usage_archived AS used JOIN tasks ON tasks.id = task_id
        WHERE used.month = date_trunc('month', utc_day(hour)::timestamp)::date
          AND used.device_id = overfull_hours.device_id
          AND date_part('day', utc_day(hour)) = ANY(days)
      ) AS users
      JOIN ${given(monthsBilled, { tenant_id: 'text', month: 'text' })} USING (tenant_id)
      WHERE to_char(utc_day(hour), 'YYYY-MM') = given.month
    )
    SELECT tenant, kind, count(*)::int,
      (array_agg(device_id ORDER BY device_id))[1:${sql.lit(DEVICES_NAMED)}] AS devices
    FROM findings GROUP BY tenant, kind ORDER BY kind`.execute(db);
  return byTenant(rows);
}

function printedTextOf({ name, address, vatId }: Party): (string | null)[] {
  return [name, address, vatId];
}

/** By tenant. */
export async function readWarnings(
  db: Database,
  month: string,
  drafts: OpenDraft[],
): Promise<Map<string, DraftWarning[]>> {
  if (drafts.length === 0) return new Map();
  const tenantIds = drafts.map(({ account }) => account.id);
  const partiesOf = await readPartiesOfEach(db, tenantIds);
  const foundFor = await findDeviceWarnings(db, month, drafts);

  function warningsOf({ account, draft }: OpenDraft): DraftWarning[] {
    const { seller, buyer, paymentInstructions } = partiesOf(account.id);
    const printed = [seller, buyer].flatMap(printedTextOf);
    const text = [...printed, paymentInstructions, account.tax.note].join(' ');
    const found = foundFor.get(account.id) ?? [];

    const warnings = [
      unpricedWarning(draft.unpricedTiers),
      detailsWarning(seller, buyer, account.tax),
      ...found.map(({ kind, count, devices }) => deviceWarning(kind, count, devices)),
      unprintableWarning(unprintableCharacters(text)),
    ];
    return warnings.filter((warning) => warning !== undefined);
  }
  return new Map(drafts.map((open) => [open.account.id, warningsOf(open)]));
}
