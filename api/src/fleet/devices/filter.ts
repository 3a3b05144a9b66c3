import type { AttestationState } from '@sublet/schemas/http/attestation';
import type { DeviceFilter } from '@sublet/schemas/http/devices';
import { deviceId } from '@sublet/schemas/ids';
import { type RawBuilder, sql, type SqlBool } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { containing } from '../../platform/queries.ts';

type Condition = RawBuilder<SqlBool>;

const PART_OF_MAC = /^[0-9a-f]{2,}([-:. ][0-9a-f]*)+$/i;

function matchesSearch(search: string): Condition {
  const conditions = [sql`search_text LIKE lower(${containing(search)})`];
  if (PART_OF_MAC.test(search)) {
    conditions.push(sql`devices.id ILIKE ${containing(search.replace(/[-:. ]/g, ''))}`);
  }
  const asId = deviceId.safeParse(search).data ?? search;
  if (asId !== search) conditions.push(sql`devices.id = ${asId}`);
  return sql`(${sql.join(conditions, sql` OR `)})`;
}

/** Narrows rows that have a `task_id` to the filter's task and tenant. */
function ofChosenTasks({ task, tenant }: DeviceFilter): Condition {
  const ofTask = task ? sql`task_id = ${task}` : sql`true`;
  const ofTenant = tenant
    ? sql`task_id IN (SELECT id FROM tasks WHERE tenant_id = ${tenant})`
    : sql`true`;
  return sql`${ofTask} AND ${ofTenant}`;
}

function hasRowIn(table: string, condition: Condition = sql`true`): Condition {
  return sql`EXISTS (SELECT FROM ${sql.table(table)} WHERE device_id = devices.id AND ${condition})`;
}

/** Each verdict is named by itself, so that its index is used. */
function isAttestedAs(state: AttestationState): Condition {
  const passed = hasRowIn('attestations', sql`verdict = 'verified'`);
  const failed = hasRowIn('attestations', sql`verdict = 'mismatched'`);
  if (state === 'unverified') return sql`NOT ${passed} AND NOT ${failed}`;
  if (state === 'mismatched') return failed;
  return hasRowIn('attestation_states', sql`verdict = 'verified' AND state = ${state}`);
}

/** A device that was never heard from has everything to confirm, which is not worth saying. */
export const isDevicePending = sql<boolean>`
  (presence <> 'never' AND confirmed_version <> devices.desired_version)`;

export function devicesWithPresence(db: Database) {
  return db.selectFrom('devices_with_presence as devices');
}

/** A condition on `devicesWithPresence`. Lists, exports and bulk changes all select by it. */
export function matches(filter: DeviceFilter): Condition {
  const conditions: Condition[] = [];
  if (filter.search) conditions.push(matchesSearch(filter.search));
  if (filter.fleet) conditions.push(sql`devices.fleet_id = ${filter.fleet}`);
  if (filter.tag) conditions.push(sql`devices.tags @> ${[filter.tag]}`);
  if (filter.presence) conditions.push(sql`presence = ${filter.presence}`);
  if (filter.attestation) conditions.push(isAttestedAs(filter.attestation));
  if (filter.task ?? filter.tenant) {
    conditions.push(hasRowIn('placements', sql`until IS NULL AND ${ofChosenTasks(filter)}`));
  }

  const flags: [wanted: boolean | undefined, Condition][] = [
    [filter.archived ?? false, sql`devices.archived_at IS NOT NULL`],
    [filter.simulated, sql`devices.simulated`],
    [filter.clockFlagged, sql`clock_flagged`],
    [filter.banned, hasRowIn('reported_bans', ofChosenTasks(filter))],
    [filter.refused, hasRowIn('refusals', sql`last_at > now() - interval '24 hours'`)],
    [filter.pending, isDevicePending],
    [filter.held, hasRowIn('holds')],
  ];
  for (const [wanted, condition] of flags) {
    if (wanted !== undefined) conditions.push(wanted ? condition : sql`NOT (${condition})`);
  }
  return sql`${sql.join(conditions, sql` AND `)}`;
}
