import type { TaskChange } from '@sublet/schemas/http/tasks';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { conflict } from '../../platform/http/problem.ts';

/** Refuses sizes that contradict the programs which the task's devices are told to run. */
export async function requireRoomForPrograms(db: Database, task: string, change: TaskChange) {
  const listed = await db
    .selectFrom('task_programs')
    .innerJoin('programs', (join) => join.on(sql<boolean>`programs.id = ANY(program_ids)`))
    .select(['programs.id', 'code_bytes', 'min_memory_bytes'])
    .select(['child_stack_bytes', 'child_code_bytes'])
    .where('task_programs.task_id', '=', task)
    .orderBy(sql`array_position(program_ids, programs.id)`)
    .execute();
  const [current] = listed;
  if (!current) return;

  const measured = current.code_bytes + current.child_code_bytes;
  const { codeBytes = measured, memoryBytes = Infinity, stackBytes = Infinity } = change;
  if (codeBytes !== measured) {
    throw conflict('codeBytes', `is measured from the task's program, at ${measured}`);
  }
  const childrens = current.child_stack_bytes;
  if (childrens > 0 && stackBytes <= childrens) {
    throw conflict('stackBytes', `must be above ${childrens}, which the task's children take`);
  }
  const starved = listed.find((program) => program.min_memory_bytes > memoryBytes);
  if (starved) {
    const { id, min_memory_bytes: least } = starved;
    throw conflict('memoryBytes', `must be at least ${least}, which the program ${id} needs`);
  }
}
