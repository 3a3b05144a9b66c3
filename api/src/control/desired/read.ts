import type { Desired, DesiredTier } from '@sublet/schemas/mqtt/desired';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { addOffers } from '../../releases/offers.ts';
import { addConnections, hidePassword } from '../connection/desired.ts';
import { bannedBy, type BanInForce } from '../rules/banned.ts';
import { fitToDevice } from '../rules/room.ts';
import { addChallenges } from './challenges.ts';
import { readGrantsInForce } from './grants.ts';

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

/**
 * Gives the bans on a placement. They are matched here and not through `ban_targets`, whose plan
 * turns quadratic just after a large ban, while the statistics are stale.
 */
async function readBansInForce(db: Database, deviceIds: string[]) {
  const inForce = db
    .selectFrom('bans')
    .select(['tenant_id', 'task_id', 'cause', 'expires_at as expiresAt'])
    .where('lifted_at', 'is', null);
  const everywhere = await inForce.where('on_listed_devices', '=', false).execute();
  const listed = await inForce
    .innerJoin('ban_devices', 'ban_id', 'bans.id')
    .select('device_id')
    .where('on_listed_devices', '=', true)
    .where(isAnyOf('device_id', deviceIds))
    .execute();

  const byDevice = new Map<string, typeof everywhere>();
  for (const ban of listed) {
    byDevice.set(ban.device_id, [...(byDevice.get(ban.device_id) ?? []), ban]);
  }

  return (device: string, tenant: string, task: string): BanInForce[] =>
    [...everywhere, ...(byDevice.get(device) ?? [])].filter(
      (ban) => ban.tenant_id === tenant && (ban.task_id ?? task) === task,
    );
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
  showPassword = hidePassword,
): Promise<Map<string, Desired>> {
  const states = await readWithoutTasks(db, deviceIds);
  await addConnections(db, states, showPassword);
  await addOffers(db, states);
  await addChallenges(db, states);
  const bansOn = await readBansInForce(db, deviceIds);
  const placed = await db
    .selectFrom('placements')
    .innerJoin('tasks', 'tasks.id', 'placements.task_id')
    .innerJoin('running_tiers', 'running_tiers.task_id', 'tasks.id')
    .leftJoin('task_programs', 'task_programs.task_id', 'tasks.id')
    .select(['device_id', 'tasks.id as task', 'running_tiers.tier_id as tier', 'program_ids'])
    .select(['tenant_id', 'stack_bytes', 'memory_bytes', 'ban_cleared_in_version'])
    .select(['children', 'child_stack_bytes'])
    .select('placements.id as placement')
    .select('message_bytes_per_hour')
    .select('secret_bytes')
    .where('until', 'is', null)
    .where(isAnyOf('device_id', deviceIds))
    // A device short of room serves them in this order, so a newcomer pushes nobody out.
    .orderBy('placements.id')
    .execute();
  const grants = await readGrantsInForce(db, [...new Set(placed.map(({ task }) => task))]);

  for (const { device_id, task, tier, ...row } of placed) {
    states.get(device_id)?.tasks.push({
      task,
      placement: Number(row.placement),
      tier,
      ...bannedBy(bansOn(device_id, row.tenant_id, task)),
      banClearedIn: row.ban_cleared_in_version ?? undefined,
      stackBytes: row.stack_bytes,
      memoryBytes: row.memory_bytes,
      programs: row.program_ids ?? undefined,
      // The publisher puts the sealed secrets in its place.
      secrets: row.secret_bytes > 0 ? '(hidden)' : undefined,
      grants: grants.get(task),
      messageBytesPerHour: row.message_bytes_per_hour ?? undefined,
      ...(row.children !== null &&
        row.children.length > 0 && {
          children: row.children,
          childStackBytes: row.child_stack_bytes ?? 0,
        }),
    });
  }

  const tiers = await readTiers(db);
  for (const [id, state] of states) states.set(id, fitToDevice(state, tiers));
  return states;
}
