import { randomBytes } from 'node:crypto';
import { DAY_MS } from '@sublet/schemas/durations';
import { DEFAULT_STACK_BYTES, type UploadQuery } from '@sublet/schemas/http/programs';
import { MAX_TASK_BYTES } from '@sublet/schemas/http/tasks';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import type { Actor } from '../platform/http/actor.ts';
import { conflict, invalidField, Problem } from '../platform/http/problem.ts';
import { requestGrants } from './grants/follow.ts';
import { type LockedTask, lockTask, requireActive } from './lock.ts';
import { defaultMemoryBytes, inspectModule, ModuleError } from './rules/module.ts';

export const QUOTA = {
  waitingPerTask: 5,
  storedPerTask: 100,
  mibPerTenant: 100,
  uploadsPerTenantDay: 500,
};
const MIB = 1024 * 1024;
const ID_BYTES = 8;

export interface Upload extends UploadQuery {
  task: string;
  module: Buffer;
}

function refusedModule(message: string): Problem {
  return new Problem(422, message, [{ field: 'module', message }]);
}

function measure(upload: Upload) {
  let facts;
  try {
    facts = inspectModule(upload.module);
  } catch (error) {
    throw error instanceof ModuleError ? refusedModule(error.message) : error;
  }
  const least = facts.minMemoryBytes;
  if (least > MAX_TASK_BYTES) {
    throw refusedModule(`Its data and stack take ${least} bytes, which no device has.`);
  }

  const { stackBytes = DEFAULT_STACK_BYTES, memoryBytes = defaultMemoryBytes(facts) } = upload;
  if (memoryBytes < least) {
    throw invalidField('memoryBytes', `must be at least ${least}, for the module's data and stack`);
  }
  const { child = null, copies = 1 } = upload;
  if (child === null && copies > 1) throw invalidField('copies', 'is only for a child program');
  return {
    child_name: child,
    copies,
    sha256: facts.sha256,
    file_bytes: upload.module.length,
    code_bytes: facts.codeBytes,
    min_memory_bytes: least,
    imports: facts.imports,
    needs: facts.needs,
    stack_bytes: stackBytes,
    memory_bytes: memoryBytes,
  };
}

type Measured = ReturnType<typeof measure>;

async function requireNotWaiting(db: Database, task: string, measured: Measured): Promise<void> {
  const { sha256, stack_bytes, memory_bytes, child_name, copies } = measured;
  const same = await db
    .selectFrom('programs')
    .select('id')
    .where((eb) => eb.and({ task_id: task, status: 'uploaded', sha256, stack_bytes, memory_bytes }))
    .where((eb) => eb.and({ child_name, copies }))
    .executeTakeFirst();
  if (same) throw conflict('module', `is already waiting for approval, as ${same.id}`);
}

async function requireQuota(db: Database, task: LockedTask, fileBytes: number, now: Date) {
  // One of a tenant's uploads at a time, so that a race cannot pass these limits.
  await sql`SELECT pg_advisory_xact_lock(hashtext('sublet:programs'), hashtext(${task.tenant}))`.execute(
    db,
  );
  const dayAgo = new Date(now.getTime() - DAY_MS);
  const countOf = (which: ReturnType<typeof sql>) =>
    sql<number>`count(*) FILTER (WHERE ${which})::int`;
  const used = await db
    .selectFrom('programs')
    .innerJoin('tasks', 'tasks.id', 'task_id')
    .select([
      countOf(sql`task_id = ${task.id} AND status = 'uploaded'`).as('waiting'),
      countOf(sql`task_id = ${task.id} AND module IS NOT NULL`).as('stored'),
      countOf(sql`uploaded_at > ${dayAgo}`).as('today'),
      sql<string | null>`sum(file_bytes) FILTER (WHERE module IS NOT NULL)`.as('bytes'),
    ])
    .where('tenant_id', '=', task.tenant)
    .executeTakeFirstOrThrow();

  const makeRoom = 'ask an operator to revoke old ones';
  if (used.waiting >= QUOTA.waitingPerTask) {
    throw conflict('module', `${used.waiting} programs of this task are waiting; withdraw one`);
  }
  if (used.stored >= QUOTA.storedPerTask) {
    throw conflict('module', `the task has ${used.stored} programs, the most allowed; ${makeRoom}`);
  }
  if (Number(used.bytes) + fileBytes > QUOTA.mibPerTenant * MIB) {
    throw conflict(
      'module',
      `a tenant can store ${QUOTA.mibPerTenant} MiB of modules; ${makeRoom}`,
    );
  }
  if (used.today >= QUOTA.uploadsPerTenantDay) {
    throw new Problem(
      429,
      `A tenant can upload ${QUOTA.uploadsPerTenantDay} programs in 24 hours.`,
    );
  }
}

/** Gives the new program's id. */
export async function uploadProgram(db: Database, actor: Actor, upload: Upload, now: Date) {
  const task = await lockTask(db, actor.tenantId, upload.task);
  requireActive(task);
  const measured = measure(upload);
  await requireNotWaiting(db, task.id, measured);
  await requireQuota(db, task, measured.file_bytes, now);

  const id = randomBytes(ID_BYTES).toString('hex');
  await db
    .insertInto('programs')
    .values({
      id,
      task_id: task.id,
      label: upload.label,
      module: upload.module,
      ...measured,
      uploaded_at: now,
      uploaded_by: actor.label,
    })
    .execute();
  await requestGrants(db, task.id, measured.needs, now);
  return id;
}
