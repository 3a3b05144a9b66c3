import { deviceId, id } from '@sublet/schemas/ids';
import { type RawBuilder, sql, type SqlBool } from 'kysely';
import { z } from 'zod';
import { conflict, invalidField, type Problem } from './http/problem.ts';

/** The one tenant that a caller may see, or `null` for staff, who see all. */
export type TenantScope = string | null;

export const idParams = z.object({ id });
export const deviceParams = z.object({ id: deviceId });

export function withinScope(tenantColumn: string, scope: TenantScope): RawBuilder<SqlBool> {
  return scope === null ? sql`true` : sql`${sql.ref(tenantColumn)} = ${scope}`;
}

/** For rows with a `task_id`. As an array, so that an index on that column is used. */
export function isTaskInScope(scope: TenantScope): RawBuilder<SqlBool> {
  if (scope === null) return sql`true`;
  return sql`task_id = ANY(ARRAY(SELECT id FROM tasks WHERE tenant_id = ${scope}))`;
}

/** One parameter however long the list is: a statement can have only 65,535. */
export function isAnyOf(column: string, values: readonly string[]): RawBuilder<SqlBool> {
  return sql`${sql.ref(column)} = ANY(${values})`;
}

/** A LIKE pattern in which the text's own `%` and `_` match only themselves. */
export function containing(text: string): string {
  return `%${text.replace(/[\\%_]/g, '\\$&')}%`;
}

export function idOrNameContains(text: string): RawBuilder<SqlBool> {
  const pattern = containing(text);
  return sql`(id ILIKE ${pattern} OR name ILIKE ${pattern})`;
}

export function unknownReference(kind: string, unknownId: string): Problem {
  return invalidField(kind, `there is no ${kind} "${unknownId}"`);
}

export function duplicateId(kind: string, takenId: string): Problem {
  return conflict('id', `there is already a ${kind} "${takenId}", in use or archived`);
}

export function archivedReference(field: string, kind: string, archivedId: string): Problem {
  return conflict(field, `${kind} "${archivedId}" is archived; restore it first`);
}

export function instantOrNull(date: Date | null): string | null {
  return date?.toISOString() ?? null;
}
