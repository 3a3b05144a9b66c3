import type { BanScope } from '@sublet/schemas/http/bans';
import { sql } from 'kysely';
import { idsOf, lockDevices, raiseDesiredVersions } from '../../fleet/devices/locks.ts';
import { recordAudit } from '../../platform/audit.ts';
import type { Database } from '../../platform/database.ts';
import { invalidField, notFound } from '../../platform/http/problem.ts';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import type { BanCause } from '../tables.ts';
import { emitBanEvent } from './events.ts';
import { lockScope, lockTenant } from './scope.ts';

export interface BanRequest extends BanScope {
  reason: string;
  expiresAt?: Date | null | undefined;
  cause: BanCause;
  by: string;
}

/** Raises the devices' versions, and notes that this ban's latest change is in them. */
async function tellDevices(db: Database, banId: string, deviceIds: string[]): Promise<void> {
  await raiseDesiredVersions(db, deviceIds);
  await sql`
    INSERT INTO ban_devices (ban_id, device_id, version)
    SELECT ${banId}, id, desired_version FROM devices WHERE ${isAnyOf('id', deviceIds)}
    ON CONFLICT (ban_id, device_id) DO UPDATE SET version = excluded.version`.execute(db);
}

export async function createBan(db: Database, request: BanRequest, now: Date): Promise<string> {
  const { reason, cause, by, expiresAt = null } = request;
  if (expiresAt && expiresAt <= now) throw invalidField('expiresAt', 'must be in the future');

  const { subject, isListed, deviceIds } = await lockScope(db, request);
  if (isListed && deviceIds.length === 0) {
    throw invalidField('devices', 'has no device on which this is placed');
  }

  const { id } = await db
    .insertInto('bans')
    .values({
      ...subject,
      on_listed_devices: isListed,
      cause,
      reason,
      created_at: now,
      created_by: by,
      expires_at: expiresAt,
    })
    .returning('id')
    .executeTakeFirstOrThrow();
  await tellDevices(db, id, deviceIds);
  await emitBanEvent(db, 'ban.created', id);
  return id;
}

/** Gives false if it was lifted already. Other bans on the same task stay in force. */
export async function liftBan(db: Database, id: string, by: string, now: Date): Promise<boolean> {
  const ban = await db
    .selectFrom('bans')
    .select('tenant_id')
    .where('id', '=', id)
    .executeTakeFirst();
  if (!ban) throw notFound('ban', id);
  await lockTenant(db, ban.tenant_id);

  const targets = await db
    .selectFrom('ban_targets')
    .select('device_id as id')
    .distinct()
    .where('ban_id', '=', id)
    .execute();
  const { numUpdatedRows } = await db
    .updateTable('bans')
    .set({ lifted_at: now, lifted_by: by })
    .where('id', '=', id)
    .where('lifted_at', 'is', null)
    .executeTakeFirst();
  if (numUpdatedRows === 0n) return false;

  await tellDevices(db, id, idsOf(await lockDevices(db, idsOf(targets))));
  await emitBanEvent(db, 'ban.lifted', id);
  return true;
}

export async function liftExpiredBans(db: Database, now: Date): Promise<void> {
  const expired = await db
    .selectFrom('bans')
    .select('id')
    .where('lifted_at', 'is', null)
    .where('expires_at', '<=', now)
    .execute();

  const actor = 'expiry';
  for (const { id } of expired) {
    await db.transaction().execute(async (trx) => {
      if (!(await liftBan(trx, id, actor, now))) return;
      await recordAudit(trx, { actor, action: 'ban.lift', subject: { type: 'ban', id } });
      await announce(trx, ['control']);
    });
  }
}
