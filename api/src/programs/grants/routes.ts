import { grantPage, grantParams, grantQuery, taskGrant } from '@sublet/schemas/http/grants';
import { requiredReason } from '@sublet/schemas/http/programs';
import type { Database } from '../../platform/database.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import type { Decision } from '../decide.ts';
import { decideGrant, type Verb } from './decide.ts';
import { getGrant, listGrants } from './read.ts';

const tag = 'Grants';

async function decide(db: Database, verb: Verb, decision: Decision) {
  await decideGrant(db, verb, decision);
  const answer = await getGrant(db, decision.actor.tenantId, decision.id);
  const { id, task, need, state } = answer;
  const details = { grant: id, need, state, reason: decision.reason };
  return { subject: { type: 'task', id: task }, details, answer };
}

function contractOf(verb: Verb, summary: string) {
  return {
    name: `${verb}Grant`,
    tag,
    summary,
    method: 'post' as const,
    path: `/grants/{id}/${verb}`,
    params: grantParams,
    answer: taskGrant,
    action: `grant.${verb}`,
    announces: ['programs' as const, 'devices' as const],
  };
}

function plainRoute(verb: Verb, permission: 'tasks.write' | 'grants.consent', summary: string) {
  return changeRoute({
    ...contractOf(verb, summary),
    permission,
    handle: ({ db, actor, params: { id }, now }) => decide(db, verb, { id, actor, now }),
  });
}

function routeWithReason(verb: Verb, summary: string) {
  return changeRoute({
    ...contractOf(verb, summary),
    permission: 'tasks.write',
    body: requiredReason,
    handle: ({ db, actor, params: { id }, body: { reason }, now }) =>
      decide(db, verb, { id, actor, reason, now }),
  });
}

export const grantRoutes: Route[] = [
  route({
    name: 'listGrants',
    tag,
    summary: 'List what programs ask for and what tasks are granted, newest first',
    description: "A tenant gets its own tasks' grants, and others' requests to its tasks.",
    method: 'get',
    path: '/grants',
    permission: 'tasks.read',
    query: grantQuery,
    answer: grantPage,
    handle: ({ db, actor, query }) => listGrants(db, actor.tenantId, query),
  }),

  plainRoute('approve', 'tasks.write', "Approve a grant. A peer's tenant is then asked to agree"),
  routeWithReason('refuse', 'Refuse a request for a grant, and mail the tenant the reason'),
  routeWithReason('revoke', 'End a grant on every device, and mail the tenant the reason'),
  plainRoute('agree', 'grants.consent', "Let another tenant's task be a peer of yours"),
  plainRoute('decline', 'grants.consent', 'Decline to be a peer. The other tenant is not told'),
  plainRoute('withdraw', 'grants.consent', 'Stop being a peer'),
];
