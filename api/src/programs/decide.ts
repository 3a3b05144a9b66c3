import type { Program, ProgramReview } from '@sublet/schemas/http/programs';
import { MAX_PROGRAM_CHOICES } from '@sublet/schemas/mqtt/desired';
import { sql } from 'kysely';
import { entryOf, type Setup } from '../control/rules/impact.ts';
import { assess } from '../control/tiers/preview.ts';
import { getTask } from '../fleet/tasks/read.ts';
import type { Database } from '../platform/database.ts';
import type { Actor } from '../platform/http/actor.ts';
import { Problem } from '../platform/http/problem.ts';
import { holdBooks } from '../pricing/books-lock.ts';
import { dropRevokedChild, offerChildren, planChild } from './children.ts';
import { followPrograms, lockWithPeers } from './grants/follow.ts';
import { type LockedTask, lockTask, requireActive } from './lock.ts';
import { mailDecision } from './mail.ts';
import { offerPrograms, readCandidates, readListed, reservationOf } from './offer.ts';
import { getProgram } from './read.ts';
import { areTooMany, choose, type Choices, fitsIn } from './rules/choices.ts';
import type { ProgramStatus } from './tables.ts';

export interface Decision {
  id: string;
  actor: Actor;
  reason?: string | null | undefined;
  now: Date;
}

const APPROVED_STATES = ['approved', 'released', 'running', 'superseded'];

function statusOf({ state }: Program): string {
  return APPROVED_STATES.includes(state) ? 'approved' : state;
}

function notAllowed(program: Program): Problem {
  const status = statusOf(program);
  const standing = status === 'uploaded' ? 'is still waiting for approval' : `was ${status}`;
  return new Problem(409, `The program ${program.id} ${standing}.`);
}

/** Locks the program's task, and requires the program to have this status. */
async function open(db: Database, { id, actor }: Decision, expected: ProgramStatus) {
  await holdBooks(db);
  const { task: taskId } = await getProgram(db, actor.tenantId, id);
  await lockWithPeers(db, taskId);
  const task = await lockTask(db, actor.tenantId, taskId);
  const program = await getProgram(db, actor.tenantId, id);
  if (statusOf(program) !== expected) throw notAllowed(program);
  return { task, program };
}

async function record(db: Database, decision: Decision, status: ProgramStatus): Promise<void> {
  const { id, actor, reason = null, now } = decision;
  const nextPrecedence = sql<number>`(
    SELECT coalesce(max(precedence), 0) + 1 FROM programs AS other
    WHERE other.task_id = programs.task_id
  )`;
  await db
    .updateTable('programs')
    .set({ status, decided_at: now, decided_by: actor.label, reason })
    .set(status === 'approved' ? { precedence: nextPrecedence } : { module: null })
    .where('id', '=', id)
    .execute();
}

async function choicesWith(db: Database, program: Program): Promise<Choices> {
  const candidates = await readCandidates(db, program.task, program.id);
  const choices = choose(candidates);
  if (choices && !areTooMany(candidates)) return choices;
  throw new Problem(
    409,
    `Devices still run ${MAX_PROGRAM_CHOICES} other programs of "${program.task}", the most that ` +
      'they can be offered. Update the images that hold the oldest, or revoke it.',
  );
}

/** What making it the task's current program would change. */
export async function reviewProgram(db: Database, id: string, now: Date): Promise<ProgramReview> {
  const program = await getProgram(db, null, id);
  if (!['uploaded', 'approved'].includes(statusOf(program))) throw notAllowed(program);
  const task = await getTask(db, null, program.task);
  const { reservation } = await (program.child === null
    ? choicesWith(db, program)
    : planChild(db, task, program));

  function propose(setup: Setup): Setup {
    const changed = { ...entryOf(setup.tasks, task.id), ...reservation };
    return { ...setup, tasks: new Map(setup.tasks).set(task.id, changed) };
  }
  const impact = await assess(db, propose, now);
  return { before: reservationOf(task), after: reservation, impact };
}

async function makeCurrent(db: Database, decision: Decision, task: LockedTask, program: Program) {
  requireActive(task);
  await record(db, decision, 'approved');
  if (program.child !== null) {
    await offerChildren(db, task, await planChild(db, task, program), decision.now);
  } else {
    await offerPrograms(db, task, await choicesWith(db, program), decision.now);
  }
  await followPrograms(db, task.id);
}

export async function approveProgram(db: Database, decision: Decision): Promise<void> {
  const { task, program } = await open(db, decision, 'uploaded');
  await makeCurrent(db, decision, task, program);
  await mailDecision(db, decision, 'approved');
}

export async function restoreProgram(db: Database, decision: Decision): Promise<void> {
  const { task, program } = await open(db, decision, 'approved');
  if (program.current) throw new Problem(409, `The program ${program.id} is current already.`);
  await makeCurrent(db, decision, task, program);
  await mailDecision(db, decision, 'restored');
}

export async function rejectProgram(db: Database, decision: Decision): Promise<void> {
  await open(db, decision, 'uploaded');
  await record(db, decision, 'rejected');
  await mailDecision(db, decision, 'rejected');
}

export async function withdrawProgram(db: Database, decision: Decision): Promise<void> {
  await open(db, decision, 'uploaded');
  await record(db, decision, 'withdrawn');
}

/** The reservation never grows here, so that no lack of room can keep a bad program running. */
async function fallBack(db: Database, task: LockedTask, stillListed: string[]) {
  const approved = await readCandidates(db, task.id);
  const choices = choose(
    approved.filter((program) => stillListed.includes(program.id) || fitsIn(program, task)),
  );
  // An archived task's sizes cannot change, so it is left without a program.
  if (!choices || task.archivedAt) return { programIds: [] };

  const { stackBytes, memoryBytes, codeBytes } = choices.reservation;
  const reservation = {
    stackBytes: Math.min(stackBytes, task.stackBytes),
    memoryBytes: Math.min(memoryBytes, task.memoryBytes),
    codeBytes,
  };
  return { ...choices, reservation };
}

export async function revokeProgram(db: Database, decision: Decision): Promise<void> {
  const { task, program } = await open(db, decision, 'approved');
  await record(db, decision, 'revoked');
  if (program.child !== null) await dropRevokedChild(db, task, program.id, decision.now);

  const listed = await readListed(db, task.id);
  const programIds = listed.filter((id) => id !== program.id);
  if (listed.includes(program.id)) {
    const choices = program.current ? await fallBack(db, task, programIds) : { programIds };
    await offerPrograms(db, task, choices, decision.now);
  }
  await followPrograms(db, task.id);
  await mailDecision(db, decision, 'revoked');
}
