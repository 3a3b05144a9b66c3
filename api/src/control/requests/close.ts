import type { Approval, RequestState, TenantRequest } from '@sublet/schemas/http/requests';
import { lockDevicesOfFleet } from '../../fleet/devices/locks.ts';
import { holdFleets } from '../../fleet/fleets/fleets.ts';
import { requireFit } from '../../fleet/placements/capacity.ts';
import { holdPlaceableTask, placeOnDevices } from '../../fleet/placements/place.ts';
import { createStandingPlacement } from '../../fleet/standing/change.ts';
import type { Database } from '../../platform/database.ts';
import type { Actor } from '../../platform/http/actor.ts';
import { conflict, invalidField, Problem } from '../../platform/http/problem.ts';
import { changeTaskWithNotice } from '../tiers/move.ts';
import { mailAnswer } from './mail.ts';
import { findRoom } from './offers.ts';
import { getRequest } from './read.ts';

/** Who closes which request, and when. */
export interface Closing {
  id: string;
  actor: Actor;
  now: Date;
}

interface Outcome {
  state: Exclude<RequestState, 'open'>;
  reason?: string | null;
  placed_count?: number;
}

/** Of two who close a request at once, the second waits here and then finds it closed. */
async function lockOpenRequest(db: Database, { id, actor }: Closing): Promise<TenantRequest> {
  await db.selectFrom('tenant_requests').select('id').where('id', '=', id).forUpdate().execute();
  const request = await getRequest(db, actor.tenantId, id);
  if (request.state !== 'open') {
    throw new Problem(409, `This request has already been ${request.state}.`);
  }
  return request;
}

async function close(db: Database, { id, actor, now }: Closing, outcome: Outcome) {
  await db
    .updateTable('tenant_requests')
    .set({ ...outcome, closed_at: now, closed_by: actor.label })
    .where('id', '=', id)
    .execute();
  const closed = await getRequest(db, actor.tenantId, id);
  if (outcome.state !== 'withdrawn') await mailAnswer(db, closed);
  return closed;
}

async function placeWhereItFits(db: Database, request: TenantRequest, most: number, now: Date) {
  const { task, target: fleet } = request;
  await holdPlaceableTask(db, task, now);
  await holdFleets(db, [fleet]);
  const { lacking, withRoom } = await findRoom(db, task, await lockDevicesOfFleet(db, fleet));
  if (withRoom.length === 0) {
    await requireFit(db, lacking, 'devices', task);
    throw conflict('devices', `fleet "${fleet}" has no device without "${task}"`);
  }

  const deviceIds = withRoom.slice(0, most);
  return (await placeOnDevices(db, { task, deviceIds, field: 'devices' }, now)).length;
}

export async function approveRequest(db: Database, closing: Closing, approval: Approval) {
  const { actor, now } = closing;
  const request = await lockOpenRequest(db, closing);
  const { task, target } = request;
  const approved = { state: 'approved', reason: approval.reason } as const;

  if (request.kind === 'tier') {
    if (approval.devices) throw invalidField('devices', 'is only for a request for a place');
    await changeTaskWithNotice(db, { task, change: { tier: target }, by: actor.label }, now);
    return close(db, closing, approved);
  }

  const most = approval.devices ?? request.devices;
  if (most === null) {
    const made = await createStandingPlacement(db, { task, fleet: target, by: actor.label }, now);
    return close(db, closing, { ...approved, placed_count: made.placed });
  }
  if (request.devices !== null && most > request.devices) {
    throw invalidField('devices', `must be at most the ${request.devices} asked for`);
  }
  const placed_count = await placeWhereItFits(db, request, most, now);
  return close(db, closing, { ...approved, placed_count });
}

export async function declineRequest(db: Database, closing: Closing, reason: string) {
  await lockOpenRequest(db, closing);
  return close(db, closing, { state: 'declined', reason });
}

export async function withdrawRequest(db: Database, closing: Closing) {
  await lockOpenRequest(db, closing);
  return close(db, closing, { state: 'withdrawn' });
}
