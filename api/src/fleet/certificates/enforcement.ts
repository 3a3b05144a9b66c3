import { sql } from 'kysely';
import { type Database, isDatabaseUnavailable } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { pause, repeat } from '../../platform/repeat.ts';
import type { Running, Services } from '../../platform/services.ts';
import { enforceSuspensions } from '../suspensions/enforce.ts';
import { type DeviceListener, dropConnection } from './device-listener.ts';
import { nextRecheck } from './recheck.ts';
import { publishList } from './revocation-list.ts';
import { storeEmptyListIfNone, storeList } from './stored-list.ts';

const LOOK_EVERY_MS = 250;
const REST_AFTER_FAILURE_MS = 1000;
/** Small, so that one urgent revocation never waits long behind thousands. */
const CERTIFICATES_PER_ROUND = 32;

interface DueCertificate {
  serial: string;
  deviceId: string;
  enforcedAt: Date | null;
  deviceHasValid: boolean;
  isSuperseded: boolean;
}

async function takeTurn(db: Database): Promise<boolean> {
  const { rows } = await sql<{ taken: boolean }>`
    SELECT pg_try_advisory_xact_lock(hashtext('sublet:revocation')) AS taken`.execute(db);
  return rows[0]?.taken === true;
}

/** The latest decision first, and within it the devices most likely to be connected. */
async function findDue(db: Database, now: Date): Promise<DueCertificate[]> {
  const { rows } = await sql<DueCertificate>`
    SELECT serial, device_id AS "deviceId", enforced_at AS "enforcedAt", EXISTS (
      SELECT FROM device_certificates
      WHERE device_id = due.device_id AND revoked_at IS NULL AND expires_at > ${now}
    ) AS "deviceHasValid", renewal IS NOT DISTINCT FROM 'superseded' AS "isSuperseded"
    FROM device_certificates AS due JOIN device_presence USING (device_id)
    WHERE (revoked_at IS NOT NULL AND enforced_at IS NULL) OR recheck_at <= ${now}
    ORDER BY enforced_at IS NULL DESC, revoked_at DESC, presence = 'online' DESC
    LIMIT ${CERTIFICATES_PER_ROUND}`.execute(db);
  return rows;
}

async function recordDrop(db: Database, certificate: DueCertificate, droppedAt: Date) {
  const enforcedAt = certificate.enforcedAt ?? droppedAt;
  await db
    .updateTable('device_certificates')
    .set({
      enforced_at: enforcedAt,
      recheck_at: certificate.isSuperseded
        ? null
        : nextRecheck({ ...certificate, enforcedAt }, droppedAt),
    })
    .where('serial', '=', certificate.serial)
    .execute();
}

/**
 * Makes the broker act on revocations and suspensions: first refuse the certificate, then end the
 * connection, and only then record it. Each step can be repeated, so a crash just runs them again.
 */
export function startRevocationEnforcement({
  db: pool,
  authority,
  config,
  log,
}: Services): Running {
  const listener: DeviceListener = {
    url: config.deviceMqttInternalUrl,
    authority,
    storeList: (entries, now) => storeList(pool, authority, entries, now),
  };
  // Unknown at the start: the broker's list may be older than the database.
  let refused: Set<string> | undefined;

  /** Gives whether there may be more to do at once. */
  async function enforceSome(db: Database, signal: AbortSignal): Promise<boolean> {
    if (!(await takeTurn(db))) return false;
    const due = await findDue(db, new Date());
    if (!refused || due.some(({ serial, enforcedAt }) => !enforcedAt && !refused?.has(serial))) {
      const published = await publishList(db, listener, signal);
      if (!refused) await storeEmptyListIfNone(pool, authority);
      refused = published;
    }
    if (due.length === 0) return false;

    const droppedAt = new Date();
    // A device that has confirmed a renewal is connected with that, and is left in peace.
    const inUse = due.filter((certificate) => !certificate.isSuperseded);
    const deviceIds = [...new Set(inUse.map((certificate) => certificate.deviceId))];
    const drops = await Promise.allSettled(deviceIds.map((id) => dropConnection(listener, id)));
    const dropped = deviceIds.filter((_, index) => drops[index]?.status === 'fulfilled');
    for (const certificate of due) {
      const isDone = certificate.isSuperseded || dropped.includes(certificate.deviceId);
      if (isDone) await recordDrop(db, certificate, droppedAt);
    }
    await announce(db, ['devices']);

    const failure = drops.find((drop) => drop.status === 'rejected');
    if (!failure) return true;
    log.error({ err: failure.reason }, "A revoked device's connection could not be ended yet");
    await pause(REST_AFTER_FAILURE_MS, signal);
    return false;
  }

  async function enforceSomeSuspensions(db: Database, signal: AbortSignal): Promise<void> {
    if (!(await takeTurn(db))) return;
    const [failure] = await enforceSuspensions(db, listener, signal);
    if (!failure) return;
    log.error({ err: failure }, "A suspended device's connection could not be ended yet");
    await pause(REST_AFTER_FAILURE_MS, signal);
  }

  return repeat({ name: 'Enforcing revocations', restMs: LOOK_EVERY_MS, log }, async (signal) => {
    let more = true;
    try {
      while (more && !signal.aborted) {
        more = await pool.transaction().execute((db) => enforceSome(db, signal));
        await pool.transaction().execute((db) => enforceSomeSuspensions(db, signal));
      }
    } catch (error) {
      // Having lost its turn, this process may have stored its list over another's newer one.
      if (isDatabaseUnavailable(error)) refused = undefined;
      throw error;
    }
  });
}
