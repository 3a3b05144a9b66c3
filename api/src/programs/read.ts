import type {
  Program,
  ProgramDevices,
  ProgramQuery,
  ProgramState,
} from '@sublet/schemas/http/programs';
import { type InferResult, sql } from 'kysely';
import { countOpenPlacements } from '../fleet/placements/steps.ts';
import type { Database } from '../platform/database.ts';
import { countRows, pageNewestFirst } from '../platform/http/paging.ts';
import { notFound, Problem } from '../platform/http/problem.ts';
import { instantOrNull, type TenantScope, withinScope } from '../platform/queries.ts';
import { isLeftOut } from './left-out.ts';

/** Of a row of `programs` beside its task's row of `task_programs`. */
export const isCurrent = sql`(program_ids[1] = programs.id OR EXISTS (
  SELECT FROM jsonb_array_elements(children) AS child WHERE child #>> '{programs,0}' = programs.id
))`;

/** Devices do not name the child programs that they chose, but their images do. */
const isChildInImage = sql`(
  children @> jsonb_build_array(jsonb_build_object('programs', jsonb_build_array(programs.id)))
  AND EXISTS (
    SELECT FROM device_inventories AS held JOIN image_programs AS part USING (image_digest)
    WHERE held.device_id = placements.device_id AND part.program_id = programs.id
  )
)`;

function visiblePrograms(db: Database, scope: TenantScope) {
  return db
    .selectFrom('programs')
    .innerJoin('tasks', 'tasks.id', 'programs.task_id')
    .innerJoin('tenants', 'tenants.id', 'tasks.tenant_id')
    .where(withinScope('tenant_id', scope));
}

function withDetails(programs: ReturnType<typeof visiblePrograms>) {
  return programs
    .leftJoin('task_programs', 'task_programs.task_id', 'tasks.id')
    .select(['programs.id', 'tasks.id as task', 'tenant_id as tenant', 'label', 'sha256'])
    .select(['tenants.name as tenantName', 'colour_index as colourIndex', 'imports', 'reason'])
    .select(['file_bytes as fileBytes', 'programs.code_bytes as codeBytes'])
    .select(['min_memory_bytes as minMemoryBytes', 'programs.memory_bytes as memoryBytes'])
    .select(['programs.stack_bytes as stackBytes', 'programs.position', 'status'])
    .select(['uploaded_at', 'uploaded_by', 'decided_at', 'decided_by'])
    .select(['child_name as child', 'copies', 'needs'])
    .select([
      sql<boolean>`coalesce(${isCurrent}, false)`.as('current'),
      sql<Date | null>`(
        SELECT min(recorded_at) FROM image_programs JOIN images ON digest = image_digest
        WHERE program_id = programs.id
      )`.as('released_at'),
      countOpenPlacements('tasks.id').as('deviceCount'),
      sql<number>`(
        SELECT count(*)::int FROM reported_programs JOIN placements USING (device_id, task_id)
        WHERE task_id = tasks.id AND until IS NULL
          AND (program_id = programs.id OR ${isChildInImage})
          AND state NOT IN ('no_program', 'no_memory')
      )`.as('runningCount'),
    ]);
}

type Row = InferResult<ReturnType<typeof withDetails>>[number];

function stateOf({ status, runningCount, current, released_at }: Row): ProgramState {
  if (status !== 'approved') return status;
  if (runningCount > 0) return 'running';
  if (!current) return 'superseded';
  return released_at ? 'released' : 'approved';
}

function present(row: Row, scope: TenantScope): Program {
  const isStaff = scope === null;
  return {
    id: row.id,
    task: row.task,
    tenant: row.tenant,
    tenantName: row.tenantName,
    colourIndex: row.colourIndex,
    label: row.label,
    child: row.child,
    copies: row.copies,
    state: stateOf(row),
    current: row.current,
    sha256: row.sha256,
    fileBytes: row.fileBytes,
    codeBytes: row.codeBytes,
    minMemoryBytes: row.minMemoryBytes,
    stackBytes: row.stackBytes,
    memoryBytes: row.memoryBytes,
    imports: row.imports,
    needs: row.needs,
    deviceCount: row.deviceCount,
    runningCount: row.runningCount,
    uploadedAt: row.uploaded_at.toISOString(),
    uploadedBy: isStaff ? row.uploaded_by : null,
    decidedAt: instantOrNull(row.decided_at),
    decidedBy: isStaff ? row.decided_by : null,
    reason: row.reason,
    releasedAt: instantOrNull(row.released_at),
  };
}

const HAS_STATUS = {
  waiting: sql<boolean>`
    status = 'uploaded' AND tasks.archived_at IS NULL AND tenants.archived_at IS NULL`,
  approved: sql<boolean>`status = 'approved'`,
  closed: sql<boolean>`status NOT IN ('uploaded', 'approved')`,
};

export async function listPrograms(db: Database, scope: TenantScope, query: ProgramQuery) {
  let matching = visiblePrograms(db, scope);
  if (query.status) matching = matching.where(HAS_STATUS[query.status]);
  if (query.tenant) matching = matching.where('tenant_id', '=', query.tenant);
  if (query.task) matching = matching.where('tasks.id', '=', query.task);

  const total = await countRows(matching);

  const page = await pageNewestFirst(
    withDetails(matching),
    query,
    (row) => present(row, scope),
    'programs.position',
  );
  return { ...page, total };
}

export async function getProgram(db: Database, scope: TenantScope, id: string): Promise<Program> {
  const row = await withDetails(visiblePrograms(db, scope))
    .where('programs.id', '=', id)
    .executeTakeFirst();
  if (!row) throw notFound('program', id);
  return present(row, scope);
}

export async function readModule(db: Database, scope: TenantScope, id: string): Promise<Buffer> {
  const row = await visiblePrograms(db, scope)
    .select(['module', 'status'])
    .where('programs.id', '=', id)
    .executeTakeFirst();
  if (!row) throw notFound('program', id);
  if (!row.module) throw new Problem(410, `The program was ${row.status}, and its module deleted.`);
  return row.module;
}

/** What the devices that a task is placed on say about its program. */
export async function countDevices(db: Database, task: string): Promise<ProgramDevices> {
  const { rows } = await sql<{ kind: keyof ProgramDevices; count: number }>`
    SELECT count(*)::int, CASE
      WHEN state = 'no_program' THEN 'noProgram'
      WHEN state = 'no_memory' THEN 'noMemory'
      WHEN program_id = ANY(program_ids) THEN 'running'
      WHEN state IS NULL AND ${isLeftOut} THEN 'noRoom'
      ELSE 'unreported'
    END AS kind
    FROM placements
    LEFT JOIN task_programs USING (task_id)
    LEFT JOIN reported_programs USING (device_id, task_id)
    WHERE task_id = ${task} AND until IS NULL GROUP BY kind`.execute(db);

  const devices = { running: 0, noProgram: 0, noMemory: 0, noRoom: 0, unreported: 0 };
  for (const { kind, count } of rows) devices[kind] = count;
  return devices;
}
