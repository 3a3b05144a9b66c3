import { MAX_GRANTS } from '@sublet/schemas/grants';
import {
  type Grant,
  type GrantState,
  MAX_UNANSWERED_PEER_REQUESTS,
} from '@sublet/schemas/http/grants';
import { sql } from 'kysely';
import { approvedGrants } from '../../control/desired/grants.ts';
import { lockTasks } from '../../fleet/tasks/locks.ts';
import type { Database } from '../../platform/database.ts';
import { Problem } from '../../platform/http/problem.ts';
import { isAnyOf } from '../../platform/queries.ts';
import type { Decision } from '../decide.ts';
import { lockTask, requireActive } from '../lock.ts';
import { announcing, holdGrants } from './follow.ts';
import { mailPeer, mailRefusal } from './mail.ts';
import { countUnanswered, getGrant } from './read.ts';

/**
 * The states that each verb starts from. What a peer has withdrawn goes back to an operator, or it
 * could restart the other's program at will.
 */
const STARTS_FROM = {
  approve: ['requested', 'refused', 'revoked', 'withdrawn'],
  refuse: ['requested', 'awaiting_peer', 'declined'],
  revoke: ['approved'],
  agree: ['awaiting_peer', 'declined'],
  decline: ['awaiting_peer'],
  withdraw: ['approved'],
} satisfies Record<string, GrantState[]>;

export type Verb = keyof typeof STARTS_FROM;

function peerOf({ need }: Grant): string | null {
  return need.startsWith('peer:') ? need.slice('peer:'.length) : null;
}

/** Gives the state that an operator's approval leads to. */
async function stateOnApproval(db: Database, grant: Grant): Promise<GrantState> {
  requireActive(await lockTask(db, null, grant.task));
  const peer = peerOf(grant);
  if (peer === null) return 'approved';
  if (peer === grant.task) throw new Problem(409, 'A task cannot be its own peer.');
  // Or the approval would pass to whichever task later takes that id.
  if (grant.peerTenant === null) throw new Problem(409, `There is no task "${peer}".`);
  requireActive(await lockTask(db, null, peer));
  if (grant.peerTenant === grant.tenant) return 'approved';

  const unanswered = await countUnanswered(db, grant.tenant, grant.peerTenant);
  if (unanswered < MAX_UNANSWERED_PEER_REQUESTS) return 'awaiting_peer';
  throw new Problem(
    409,
    `"${grant.peerTenant}" has yet to answer ${unanswered} requests from ` +
      `"${grant.tenant}", the most allowed. Wait, or refuse one.`,
  );
}

/** Grants that no current program declares count too, so that no change of program can overflow. */
async function requireWithinLimit(db: Database, taskIds: string[]): Promise<void> {
  const { rows } = await sql<{ task_id: string }>`
    SELECT task_id FROM ${approvedGrants} WHERE task_id = ANY(${taskIds})
    GROUP BY task_id HAVING count(DISTINCT need) > ${MAX_GRANTS}`.execute(db);
  const [full] = rows;
  if (!full) return;
  throw new Problem(
    409,
    `"${full.task_id}" has ${MAX_GRANTS} grants, the most allowed. One has to end first.`,
  );
}

async function record(db: Database, grant: Grant, status: GrantState, decision: Decision) {
  const { actor, reason = null, now } = decision;
  const decided = { status, decided_at: now, decided_by: actor.label };
  const isHidden = status === 'awaiting_peer' || status === 'declined';
  const peer = peerOf(grant);
  await db
    .updateTable('grants')
    .set({
      ...decided,
      ...(!isHidden && { shown_status: status, reason }),
      peer_id: grant.peerTenant === null ? null : peer,
    })
    .where('id', '=', grant.id)
    .execute();

  // Where each has asked for the other, either grant alone would keep the two joined. One that
  // waits only for a tenant's word would let that tenant join them again.
  if (peer !== null && grant.state === 'approved') {
    await db
      .updateTable('grants')
      .set({ ...decided, shown_status: status })
      .where((eb) => eb.and({ task_id: peer, peer_id: grant.task }))
      .where('status', 'in', ['approved', ...STARTS_FROM.agree])
      .execute();
  }
}

const LEADS_TO = {
  refuse: 'refused',
  revoke: 'revoked',
  agree: 'approved',
  decline: 'declined',
  withdraw: 'withdrawn',
} as const;

export async function decideGrant(db: Database, verb: Verb, decision: Decision): Promise<void> {
  const { id, actor } = decision;
  await holdGrants(db);
  const grant = await getGrant(db, actor.tenantId, id);
  if (actor.tenantId !== null && actor.tenantId !== grant.peerTenant) {
    throw new Problem(403, 'Only the tenant whose task is asked can answer.');
  }
  const startsFrom: GrantState[] = STARTS_FROM[verb];
  if (!startsFrom.includes(grant.state)) {
    throw new Problem(409, `You cannot ${verb} a grant that is ${grant.state.replace('_', ' ')}.`);
  }

  const taskIds = [grant.task, peerOf(grant)].filter((task) => task !== null);
  await lockTasks(db, isAnyOf('id', taskIds));
  const status = verb === 'approve' ? await stateOnApproval(db, grant) : LEADS_TO[verb];
  await announcing(db, taskIds, async () => {
    await record(db, grant, status, decision);
    if (status === 'approved') await requireWithinLimit(db, taskIds);
  });

  if (status === 'awaiting_peer') await mailPeer(db, grant);
  if (status === 'refused' || status === 'revoked' || status === 'withdrawn') {
    await mailRefusal(db, await getGrant(db, null, id));
  }
}
