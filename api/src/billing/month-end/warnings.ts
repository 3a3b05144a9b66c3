import type { Party } from '@sublet/schemas/http/invoice-document';
import type { DraftWarning } from '@sublet/schemas/http/month-end';
import { endOfMonth, startOfMonth } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { readParties } from '../invoices/parties.ts';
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

async function readDeviceWarnings(db: Database, tenantId: string, month: string, draft: Draft) {
  const monthsBilled = [...new Set([month, ...draft.statement.lines.map((line) => line.month)])];
  const from = startOfMonth(month);
  const to = endOfMonth(month);
  const { rows } = await sql<{ kind: DeviceWarningKind; count: number; devices: string[] }>`
    WITH placed AS (
      SELECT placements.*, last_seen_at, confirmed_version
      FROM placements JOIN tasks ON tasks.id = task_id JOIN device_presence USING (device_id)
      WHERE tenant_id = ${tenantId} AND greatest(since, ${from}) < least(until, ${to})
    ),
    findings (kind, device_id) AS (
      SELECT 'held_usage', device_id FROM holds JOIN tasks ON tasks.id = task_id
      WHERE tenant_id = ${tenantId} AND span_from < ${to} AND span_to > ${from}
      UNION
      SELECT 'silent_devices', device_id FROM placed
      WHERE last_seen_at IS NULL OR last_seen_at < least(until, ${to})
      UNION
      SELECT 'unconfirmed_placements', device_id FROM placed
      WHERE confirmed_version < added_in_version AND (
        SELECT true FROM usage_by_device AS used
        WHERE (used.device_id, used.task_id) = (placed.device_id, placed.task_id)
          AND day >= ${`${month}-01`}::date
        LIMIT 1
      ) IS NULL
      UNION
      SELECT 'overfull_hours', device_id FROM overfull_hours
      WHERE to_char(utc_day(hour), 'YYYY-MM') = ANY(${monthsBilled}) AND EXISTS (
        SELECT FROM usage_by_device AS used JOIN tasks ON tasks.id = task_id
        WHERE used.device_id = overfull_hours.device_id AND day = utc_day(hour)
          AND tenant_id = ${tenantId}
      )
    )
    SELECT kind, count(*)::int,
      (array_agg(device_id ORDER BY device_id))[1:${sql.lit(DEVICES_NAMED)}] AS devices
    FROM findings GROUP BY kind ORDER BY kind`.execute(db);
  return rows.map(({ kind, count, devices }) => deviceWarning(kind, count, devices));
}

function printedTextOf({ name, address, vatId }: Party): (string | null)[] {
  return [name, address, vatId];
}

export async function readWarnings(
  db: Database,
  account: Account,
  month: string,
  draft: Draft,
): Promise<DraftWarning[]> {
  const { seller, buyer, paymentInstructions } = await readParties(db, account.id);
  const printed = [seller, buyer].flatMap(printedTextOf);
  const text = [...printed, paymentInstructions, account.tax.note].join(' ');

  const warnings = [
    unpricedWarning(draft.unpricedTiers),
    detailsWarning(seller, buyer, account.tax),
    ...(await readDeviceWarnings(db, account.id, month, draft)),
    unprintableWarning(unprintableCharacters(text)),
  ];
  return warnings.filter((warning) => warning !== undefined);
}
