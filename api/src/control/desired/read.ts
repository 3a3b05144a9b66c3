import type { Desired, DesiredTier } from '@sublet/schemas/mqtt/desired';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { bannedBy, type BanInForce } from '../rules/banned.ts';

async function readTiers(db: Database): Promise<DesiredTier[]> {
  const rows = await db.selectFrom('tiers').selectAll().orderBy('position').execute();
  return rows.map(({ id, kind, weight, slice_ms, budget_ms, period_ms }) => ({
    tier: id,
    kind,
    weight,
    sliceMs: slice_ms,
    budgetMs: budget_ms ?? undefined,
    periodMs: period_ms ?? undefined,
  }));
}

/** By `device/task`. */
async function readBansInForce(db: Database, deviceIds: string[]) {
  const rows = await db
    .selectFrom('ban_targets as target')
    .innerJoin('bans', 'bans.id', 'target.ban_id')
    .select(['target.device_id', 'target.task_id', 'cause', 'expires_at as expiresAt'])
    .where('target.lifted_at', 'is', null)
    .where(isAnyOf('target.device_id', deviceIds))
    .execute();

  const bans = new Map<string, BanInForce[]>();
  for (const { device_id, task_id, ...ban } of rows) {
    const key = `${device_id}/${task_id}`;
    bans.set(key, [...(bans.get(key) ?? []), ban]);
  }
  return bans;
}

async function readWithoutTasks(db: Database, deviceIds: string[]): Promise<Map<string, Desired>> {
  const rows = await db
    .selectFrom('devices')
    .innerJoin('fleets', 'fleets.id', 'fleet_id')
    .select(['devices.id', 'desired_version', 'policy', 'slice_ms', 'rounds_per_wake'])
    .select(['sleep_ms', 'report_interval_ms'])
    .where(isAnyOf('devices.id', deviceIds))
    .execute();

  const states = new Map<string, Desired>();
  for (const row of rows) {
    states.set(row.id, {
      version: row.desired_version,
      tasks: [],
      tiers: [],
      scheduler: { policy: row.policy, sliceMs: row.slice_ms, roundsPerWake: row.rounds_per_wake },
      sleepMs: row.sleep_ms,
      reportIntervalMs: row.report_interval_ms,
    });
  }
  return states;
}

/** Call it in a snapshot: a version must never go out with another version's content. */
export async function readDesired(
  db: Database,
  deviceIds: string[],
): Promise<Map<string, Desired>> {
  const states = await readWithoutTasks(db, deviceIds);
  const bans = await readBansInForce(db, deviceIds);
  const placed = await db
    .selectFrom('placements')
    .innerJoin('tasks', 'tasks.id', 'placements.task_id')
    .innerJoin('running_tiers', 'running_tiers.task_id', 'tasks.id')
    .select(['device_id', 'tasks.id as task', 'running_tiers.tier_id as tier'])
    .select(['stack_bytes', 'memory_bytes', 'ban_cleared_in_version'])
    .where('until', 'is', null)
    .where(isAnyOf('device_id', deviceIds))
    .orderBy('tasks.id')
    .execute();

  for (const { device_id, task, tier, ...row } of placed) {
    states.get(device_id)?.tasks.push({
      task,
      tier,
      ...bannedBy(bans.get(`${device_id}/${task}`) ?? []),
      banClearedIn: row.ban_cleared_in_version ?? undefined,
      stackBytes: row.stack_bytes,
      memoryBytes: row.memory_bytes,
    });
  }

  const tiers = await readTiers(db);
  for (const state of states.values()) {
    state.tiers = tiers.filter(({ tier }) => state.tasks.some((task) => task.tier === tier));
  }
  return states;
}
