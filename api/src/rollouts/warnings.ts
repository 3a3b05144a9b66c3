import { devicesInWords } from '@sublet/schemas/words';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { given } from '../platform/rows.ts';
import type { Member } from './members.ts';

const NAMED_TASKS = 10;

/** Names the tasks on these devices of which their release holds no approved program. */
export async function warnOfStoppedTasks(db: Database, members: Member[]): Promise<string[]> {
  const going = members.map(({ device, release }) => ({ id: device.id, digest: release?.digest }));
  const { rows } = await sql<{ task: string; devices: number }>`
    SELECT task_id AS task, count(*)::int AS devices
    FROM ${given(going, { id: 'text', digest: 'text' })}
    JOIN placements ON device_id = given.id AND until IS NULL
    JOIN task_programs USING (task_id)
    WHERE cardinality(program_ids) > 0 AND NOT EXISTS (
      SELECT FROM image_programs JOIN programs ON programs.id = program_id
      WHERE image_digest = given.digest AND programs.task_id = placements.task_id
        AND status = 'approved' AND child_name IS NULL)
    GROUP BY task_id ORDER BY devices DESC, task_id`.execute(db);

  const warnings = rows
    .slice(0, NAMED_TASKS)
    .map(
      ({ task, devices }) =>
        `Task "${task}" will not run on ${devicesInWords(devices)}: ` +
        'the earlier release lists no approved program of it.',
    );
  const unnamed = rows.length - warnings.length;
  return unnamed > 0 ? [...warnings, `The same goes for ${unnamed} more.`] : warnings;
}
