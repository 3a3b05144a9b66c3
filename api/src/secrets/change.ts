import { DAY_MS } from '@sublet/schemas/durations';
import {
  MAX_DEVICE_SECRET_BYTES,
  MAX_SECRET_CHANGES_PER_DAY,
  MAX_SECRETS,
  MAX_TASK_SECRET_BYTES,
  type NewSecret,
} from '@sublet/schemas/http/secrets';
import { sql } from 'kysely';
import { findMisfits } from '../fleet/placements/capacity.ts';
import { announceChangeTo } from '../fleet/placements/changed.ts';
import { recordSecretBytes } from '../fleet/tasks/revisions.ts';
import type { Secrets } from '../pki/secrets.ts';
import type { Database } from '../platform/database.ts';
import { conflict, invalidField, notFound, Problem } from '../platform/http/problem.ts';
import { archivedReference, type TenantScope, withinScope } from '../platform/queries.ts';
import { holdBooks } from '../pricing/books-lock.ts';
import { encryptValue } from './encryption.ts';
import { readValue } from './rules/value.ts';

export const SET_ACTION = 'secret.set';

export interface SecretAddress {
  scope: TenantScope;
  task: string;
  name: string;
}

const figure = (count: number) => count.toLocaleString('en');

/** Locks the books, the tenant and the task. Gives the bytes of secrets that it has. */
async function lockActiveTask(db: Database, { scope, task }: SecretAddress): Promise<number> {
  await holdBooks(db);
  const tenant = await db
    .selectFrom('tenants')
    .select(['id', 'archived_at'])
    .where('id', '=', db.selectFrom('tasks').select('tenant_id').where('id', '=', task))
    .where(withinScope('id', scope))
    .forShare()
    .executeTakeFirst();
  if (!tenant) throw notFound('task', task);
  if (tenant.archived_at) throw archivedReference('id', 'its tenant', tenant.id);

  const locked = await db
    .selectFrom('tasks')
    .select(['archived_at', 'secret_bytes'])
    .where('id', '=', task)
    .forNoKeyUpdate()
    .executeTakeFirstOrThrow();
  if (locked.archived_at) throw archivedReference('id', 'task', task);
  return locked.secret_bytes;
}

async function requireChangesLeft(db: Database, task: string, now: Date): Promise<void> {
  const { rows } = await sql`
    SELECT FROM audit_log
    WHERE subject_type = 'task' AND subject_id = ${task} AND action = ${SET_ACTION}
      AND at > ${new Date(now.getTime() - DAY_MS)}`.execute(db);
  if (rows.length < MAX_SECRET_CHANGES_PER_DAY) return;
  throw new Problem(
    429,
    `The secrets of "${task}" were set ${rows.length} times in 24 hours, which is the limit.`,
  );
}

/** The refusal has no figures from the device, which would tell of its other tenants. */
async function requireRoomOnDevices(db: Database, deviceIds: string[]): Promise<void> {
  const full = (await findMisfits(db, deviceIds)).filter(({ lacks }) => lacks === 'secrets');
  const [first] = full;
  if (!first) return;
  const others = full.length > 1 ? ` and ${figure(full.length - 1)} more` : '';
  throw conflict(
    'value',
    `does not fit on device "${first.device}"${others}: the secrets of a device's tasks ` +
      `may take ${figure(MAX_DEVICE_SECRET_BYTES)} bytes together`,
  );
}

async function removeRow(db: Database, { task, name }: SecretAddress): Promise<boolean> {
  const { numDeletedRows } = await db
    .deleteFrom('task_secrets')
    .where('task_id', '=', task)
    .where('name', '=', name)
    .executeTakeFirstOrThrow();
  return numDeletedRows > 0n;
}

/** Gives whether it replaced one. The same value again is a change too, so nobody can test a guess. */
export async function setSecret(
  db: Database,
  address: SecretAddress,
  given: NewSecret,
  { secrets, now }: { secrets: Secrets; now: Date },
): Promise<boolean> {
  const { scope, task, name } = address;
  const bytesBefore = await lockActiveTask(db, address);
  const value = readValue(given);
  if ('fault' in value) throw invalidField('value', value.fault);
  await requireChangesLeft(db, task, now);

  const replaced = await removeRow(db, address);
  const others = await db
    .selectFrom('task_secrets')
    .select('size_bytes')
    .where('task_id', '=', task)
    .execute();
  if (others.length >= MAX_SECRETS) {
    throw conflict('name', `a task can have ${MAX_SECRETS} secrets; delete one first`);
  }
  const sizeBytes = name.length + value.bytes.length;
  const totalBytes = others.reduce((sum, other) => sum + other.size_bytes, sizeBytes);
  if (totalBytes > MAX_TASK_SECRET_BYTES) {
    const [total, limit] = [figure(totalBytes), figure(MAX_TASK_SECRET_BYTES)];
    throw conflict(
      'value',
      `would bring the task's names and values to ${total} bytes of ${limit}`,
    );
  }

  const identity = { task_id: task, name, use: given.use };
  await db
    .insertInto('task_secrets')
    .values({
      ...identity,
      encrypted: encryptValue(secrets, identity, value.bytes),
      size_bytes: sizeBytes,
      public_key_pem: value.publicKeyPem,
      changed_at: now,
      by_tenant: scope !== null,
    })
    .execute();
  await recordSecretBytes(db, task, now);

  const deviceIds = await announceChangeTo(db, sql`task_id = ${task}`);
  if (totalBytes > bytesBefore) await requireRoomOnDevices(db, deviceIds);
  return replaced;
}

export async function deleteSecret(db: Database, address: SecretAddress, now: Date): Promise<void> {
  await lockActiveTask(db, address);
  if (!(await removeRow(db, address))) throw notFound('secret', address.name);
  await recordSecretBytes(db, address.task, now);
  await announceChangeTo(db, sql`task_id = ${address.task}`);
}
