// Who a rollout would touch. A preview shows the same plan that starting it would store.

import type { DeviceSelection } from '@sublet/schemas/http/devices';
import {
  MAX_ROLLOUT_DEVICES,
  type NewReturn,
  type NewRollout,
  type RolloutPreview,
  type RolloutSettings,
  skipReason,
} from '@sublet/schemas/http/rollouts';
import { devicesInWords, NAMED_DEVICES } from '@sublet/schemas/words';
import { sql } from 'kysely';
import { idsMatching, requireAllFound } from '../fleet/devices/selection.ts';
import type { Database } from '../platform/database.ts';
import { invalidField } from '../platform/http/problem.ts';
import { isAnyOf, unknownReference } from '../platform/queries.ts';
import { readFacts, readTargets, targetsById } from './facts.ts';
import type { Member } from './members.ts';
import { type Target, whyNoReturn, whySkip } from './rules/eligibility.ts';
import { intoWaves, settingsFor, settingsOfReturn } from './rules/waves.ts';
import { skipDetails } from './rules/wording.ts';
import type { RolloutRow } from './tables.ts';

export interface Plan {
  name: string;
  release: string | null;
  fleet: string | null;
  tag: string | null;
  settings: RolloutSettings;
  waves: Member[][];
  leftOut: Member[];
  refusal: string | null;
}

function arrange(members: Member[], chosen: NewRollout['settings']) {
  const included = members.filter(({ skip }) => !skip);
  const devices = included.map(({ device }) => device);
  const settings = settingsFor(devices, chosen);
  const leftOut = members.filter(({ skip }) => skip);
  return { settings, waves: intoWaves(included, settings), leftOut };
}

function reasonsIn(leftOut: Member[]): RolloutPreview['leftOut'] {
  return skipReason.options.flatMap((reason) => {
    const those = leftOut.filter(({ skip }) => skip === reason);
    const devices = those.slice(0, NAMED_DEVICES).map(({ device }) => device.id);
    if (those.length === 0) return [];
    return [{ reason, detail: skipDetails[reason], count: those.length, devices }];
  });
}

function noDeviceCan(leftOut: Member[]): string {
  if (leftOut.length === 0) return 'No device is selected.';
  const reasons = reasonsIn(leftOut).map(
    ({ count, detail }) => `${devicesInWords(count)} left out: ${detail}`,
  );
  return ['No device can take it.', ...reasons].join(' ');
}

async function selectDevices(db: Database, { ids = [], filter }: DeviceSelection, now: Date) {
  if (filter) return readFacts(db, await idsMatching(db, filter, MAX_ROLLOUT_DEVICES), now);

  const devices = await readFacts(db, ids, now);
  requireAllFound(ids, devices);
  return devices;
}

function wholeFleetOf({ filter }: DeviceSelection): string | null {
  if (!filter) return null;
  const { fleet, archived, search, ...narrower } = filter;
  return archived || search || Object.keys(narrower).length > 0 ? null : (fleet ?? null);
}

/** Why the fleet cannot have another rollout now, if so. */
async function whyFleetIsBusy(db: Database, fleet: string): Promise<string | undefined> {
  const found = await db.selectFrom('fleets').select('id').where('id', '=', fleet).execute();
  if (found.length === 0) throw invalidField('devices.filter', `there is no fleet "${fleet}"`);
  const live = await db
    .selectFrom('rollouts')
    .select('name')
    .where('fleet_id', '=', fleet)
    .where(sql<boolean>`coalesce(completed_at, aborted_at) IS NULL`)
    .executeTakeFirst();
  return live && `The fleet's rollout "${live.name}" has not ended. Let it finish, or abort it.`;
}

export async function planRollout(db: Database, wanted: NewRollout, now: Date): Promise<Plan> {
  const [release] = await readTargets(db, sql`id = ${wanted.release}`);
  if (!release) throw unknownReference('release', wanted.release);
  const fleet = wholeFleetOf(wanted.devices);
  const tag = wanted.devices.filter?.tag ?? null;
  const devices = await selectDevices(db, wanted.devices, now);
  const members = devices.map((device) => ({ device, release, skip: whySkip(device, release) }));
  const arranged = arrange(members, wanted.settings);

  let refusal = fleet === null ? undefined : await whyFleetIsBusy(db, fleet);
  if (release.isWithdrawn) refusal = skipDetails.release_withdrawn;
  // With nothing to update, a rollout still serves to set a fleet's release.
  const suitsFleet = members.length === 0 || members.some(({ skip }) => skip === 'already_running');
  if (arranged.waves.length === 0 && !(fleet !== null && suitsFleet)) {
    refusal ??= noDeviceCan(arranged.leftOut);
  }

  const name =
    wanted.name ?? `${release.version} to ${fleet ?? tag ?? devicesInWords(members.length)}`;
  return { ...arranged, name, release: release.id, fleet, tag, refusal: refusal ?? null };
}

/** The rollout's fleet, unless a later rollout has since set that fleet's release. */
async function fleetToTakeBack(db: Database, original: RolloutRow): Promise<string | null> {
  if (original.fleet_id === null || original.completed_at === null) return null;
  const later = await db
    .selectFrom('fleet_releases')
    .select('rollout_id')
    .where('fleet_id', '=', original.fleet_id)
    .where('rollout_id', '!=', original.id)
    .executeTakeFirst();
  return later ? null : original.fleet_id;
}

export async function planReturn(
  db: Database,
  original: RolloutRow,
  wanted: NewReturn,
  now: Date,
): Promise<Plan> {
  const changed = await db
    .selectFrom('rollout_devices')
    .select(['device_id', 'previous_digest'])
    .where('rollout_id', '=', original.id)
    .where('state', 'in', ['installing', 'updated'])
    .execute();
  const digests = new Map(changed.map((row) => [row.device_id, row.previous_digest ?? '']));
  const earlier = await readTargets(db, isAnyOf('digest', [...new Set(digests.values())]));
  const givenId = original.release_id ?? '';
  const given = (await targetsById(db, [givenId]))(givenId);

  const members = (await readFacts(db, [...digests.keys()], now)).map((device) => {
    const previous = earlier.find(({ digest }) => digest === digests.get(device.id));
    const skip = whyNoReturn(device, { rollout: original.id, given, previous });
    return { device, release: previous, skip };
  });
  const arranged = arrange(members, { ...settingsOfReturn(original.settings), ...wanted.settings });
  const [only, another] = releasesIn(arranged.waves.flat());
  return {
    ...arranged,
    name: wanted.name ?? `Return from ${given.version}`,
    release: only && !another ? only.id : null,
    fleet: await fleetToTakeBack(db, original),
    tag: original.tag,
    refusal: arranged.waves.length === 0 ? noDeviceCan(arranged.leftOut) : null,
  };
}

function releasesIn(members: Member[]): RolloutPreview['releases'] {
  const counts = new Map<Target, number>();
  for (const { release } of members) {
    if (release) counts.set(release, (counts.get(release) ?? 0) + 1);
  }
  return [...counts].map(([{ id, version, chip }, count]) => ({ id, version, chip, count }));
}

export function previewOf(plan: Plan, warnings: string[] = []): RolloutPreview {
  const { waves, leftOut, fleet, settings, refusal } = plan;
  const included = waves.flat();
  return {
    selected: included.length + leftOut.length,
    included: included.length,
    online: included.filter(({ device }) => device.presence === 'online').length,
    leftOut: reasonsIn(leftOut),
    waves: waves.map((wave) => wave.length),
    releases: releasesIn(included),
    fleet,
    settings,
    refusal,
    warnings,
  };
}
