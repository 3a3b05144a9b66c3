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
    .where('task_programs.task_id', '=', task)
    .orderBy(sql`array_position(program_ids, programs.id)`)
    .execute();
  const [current] = listed;
  if (!current) return;

  const { codeBytes = current.code_bytes, memoryBytes = Infinity } = change;
  if (codeBytes !== current.code_bytes) {
    throw conflict('codeBytes', `is measured from the task's program, at ${current.code_bytes}`);
  }
  const starved = listed.find((program) => program.min_memory_bytes > memoryBytes);
  if (starved) {
    const { id, min_memory_bytes: least } = starved;
    throw conflict('memoryBytes', `must be at least ${least}, which the program ${id} needs`);
  }
}
