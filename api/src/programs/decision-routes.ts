import {
  optionalReason,
  program,
  programParams,
  programReview,
  requiredReason,
} from '@sublet/schemas/http/programs';
import { type Database, inSnapshot } from '../platform/database.ts';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import {
  approveProgram,
  type Decision,
  rejectProgram,
  restoreProgram,
  reviewProgram,
  revokeProgram,
  withdrawProgram,
} from './decide.ts';
import { getProgram } from './read.ts';

const tag = 'Programs';

interface DecisionRoute {
  verb: string;
  summary: string;
  description?: string;
  permission?: 'programs.upload';
  body: typeof optionalReason | typeof requiredReason;
  decide: (db: Database, decision: Decision) => Promise<void>;
}

function decisionRoute({ verb, decide, permission, ...contract }: DecisionRoute): Route {
  return changeRoute({
    ...contract,
    name: `${verb}Program`,
    tag,
    method: 'post',
    path: `/programs/{id}/${verb}`,
    permission: permission ?? 'tasks.write',
    params: programParams,
    answer: program,
    action: `program.${verb}`,
    announces: ['programs', 'fleet', 'devices', 'billing'],
    async handle({ db, actor, params: { id }, body: { reason }, now }) {
      await decide(db, { id, actor, reason, now });
      const answer = await getProgram(db, actor.tenantId, id);
      const details = { program: id, sha256: answer.sha256, reason };
      return { subject: { type: 'task', id: answer.task }, details, answer };
    },
  });
}

export const decisionRoutes: Route[] = [
  route({
    name: 'reviewProgram',
    tag,
    summary: 'See how approving or restoring a program would change the reservation and the bill',
    method: 'get',
    path: '/programs/{id}/review',
    permission: 'tasks.write',
    params: programParams,
    answer: programReview,
    handle: ({ db, params, now }) =>
      inSnapshot(db, (snapshot) => reviewProgram(snapshot, params.id, now)),
  }),

  decisionRoute({
    verb: 'approve',
    summary: "Make a waiting program its task's current one, and mail the tenant",
    description: "This sets the task's sizes. If they do not fit a device, the program waits on.",
    body: optionalReason,
    decide: approveProgram,
  }),

  decisionRoute({
    verb: 'reject',
    summary: 'Reject a waiting program, and mail the tenant the reason',
    body: requiredReason,
    decide: rejectProgram,
  }),

  decisionRoute({
    verb: 'withdraw',
    summary: 'Withdraw a waiting program',
    permission: 'programs.upload',
    body: optionalReason,
    decide: withdrawProgram,
  }),

  decisionRoute({
    verb: 'restore',
    summary: 'Make an earlier program the current one again, and mail the tenant',
    body: optionalReason,
    decide: restoreProgram,
  }),

  decisionRoute({
    verb: 'revoke',
    summary: 'Stop an approved program on every device for good, and mail the tenant the reason',
    description: 'The task falls back to an earlier program that fits in its reservation, if any.',
    body: requiredReason,
    decide: revokeProgram,
  }),
];
