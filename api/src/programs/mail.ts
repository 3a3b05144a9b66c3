import { randomUUID } from 'node:crypto';
import type { Task } from '@sublet/schemas/http/tasks';
import { toTenant } from '../billing/mail/recipients.ts';
import { getTask } from '../fleet/tasks/read.ts';
import type { Database } from '../platform/database.ts';
import { queueMail } from '../platform/mail/outbox.ts';
import { getProgram } from './read.ts';

type Verdict = 'approved' | 'restored' | 'rejected' | 'revoked';

function whatFollows(verdict: Verdict, task: Task): string[] {
  if (verdict === 'rejected') return [];
  if (task.program === null) {
    return ['Devices stop running it. The task has no program now, and its bytes are not charged.'];
  }
  const reserves =
    `The task reserves ${task.stackBytes} bytes of stack, ${task.memoryBytes} of memory and ` +
    `${task.codeBytes} of code on each device. That is charged where a device has its program.`;
  return verdict === 'revoked'
    ? [`Devices stop running it. The task's current program is ${task.program}.`, reserves]
    : ['Each device runs it once it has a firmware image that holds it.', reserves];
}

/** Tells the tenant of an operator's decision, once that is carried out. */
export async function mailDecision(db: Database, { id }: { id: string }, verdict: Verdict) {
  const { task, tenant, label, reason } = await getProgram(db, null, id);
  const name = label === null ? id : `"${label}" (${id})`;
  await queueMail(db, {
    // A program can be restored more than once.
    key: `program-${verdict}:${id}:${randomUUID()}`,
    kind: 'program',
    about: id,
    ...(await toTenant(db, tenant)),
    subject: `Your program for ${task} was ${verdict}`,
    paragraphs: [
      `The program ${name} for ${task} was ${verdict}.`,
      ...whatFollows(verdict, await getTask(db, null, task)),
      ...(reason === null ? [] : [`The operator wrote:\n> ${reason}`]),
    ],
  });
}
