import type { BanScope } from '@sublet/schemas/http/bans';
import { type RawBuilder, sql, type SqlBool } from 'kysely';
import { idsOf, lockDevices, lockDevicesWith } from '../../fleet/devices/locks.ts';
import { lockSelection } from '../../fleet/devices/selection.ts';
import type { Database } from '../../platform/database.ts';
import { invalidField } from '../../platform/http/problem.ts';
import { isAnyOf, unknownReference } from '../../platform/queries.ts';

export interface Subject {
  tenant_id: string;
  task_id: string | null;
}

/** A condition on `placements`. */
export function placementsOf({ tenant_id, task_id }: Subject): RawBuilder<SqlBool> {
  return task_id === null
    ? sql`task_id IN (SELECT id FROM tasks WHERE tenant_id = ${tenant_id})`
    : sql`task_id = ${task_id}`;
}

/** Placing waits for this lock, so no device can join unseen while a ban begins or ends. */
export async function lockTenant(db: Database, tenantId: string): Promise<void> {
  const tenant = db.selectFrom('tenants').select('id').where('id', '=', tenantId);
  if (!(await tenant.forNoKeyUpdate().executeTakeFirst())) {
    throw unknownReference('tenant', tenantId);
  }
}

async function findSubject(db: Database, { task, tenant }: BanScope): Promise<Subject> {
  if (task === undefined) {
    if (tenant === undefined) throw invalidField('task', 'is required, unless a tenant is given');
    return { tenant_id: tenant, task_id: null };
  }
  const row = await db
    .selectFrom('tasks')
    .select('tenant_id')
    .where('id', '=', task)
    .executeTakeFirst();
  if (!row) throw unknownReference('task', task);
  if (tenant !== undefined && tenant !== row.tenant_id) {
    throw invalidField('tenant', `does not own the task "${task}"`);
  }
  return { tenant_id: row.tenant_id, task_id: task };
}

async function lockListed(db: Database, subject: Subject, { device, devices }: BanScope) {
  if (device != null) {
    if (devices) throw invalidField('devices', 'cannot be given together with device');
    // It need not be placed there yet: the ban then waits for it.
    if ((await lockDevices(db, [device])).length === 0) throw unknownReference('device', device);
    return [device];
  }
  if (!devices) return undefined;
  const selected = idsOf(await lockSelection(db, devices));
  return lockDevicesWith(db, sql`${placementsOf(subject)} AND ${isAnyOf('device_id', selected)}`);
}

/** Locks what a new ban would touch. */
export async function lockScope(db: Database, scope: BanScope) {
  const subject = await findSubject(db, scope);
  await lockTenant(db, subject.tenant_id);
  const listed = await lockListed(db, subject, scope);
  const deviceIds = listed ?? (await lockDevicesWith(db, placementsOf(subject)));
  return { subject, isListed: listed !== undefined, deviceIds };
}
