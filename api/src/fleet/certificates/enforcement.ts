import { sql } from 'kysely';
import type { IssuedCertificate } from '../../pki/authority.ts';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { pause, repeat } from '../../platform/repeat.ts';
import type { Running, Services } from '../../platform/services.ts';
import { isAnyOf } from '../queries.ts';
import {
  type DeviceListener,
  dropConnection,
  expectRefusal,
  throwawayCertificate,
} from './device-listener.ts';

const LOOK_EVERY_MS = 250;
const PROBE_EVERY_MS = 100;
const RELOAD_TIMEOUT_MS = 3000;
const REST_AFTER_FAILURE_MS = 1000;
/** Small, so that one urgent revocation never waits long behind thousands. */
const CERTIFICATES_PER_ROUND = 32;

/** The latest decision first, and within it the devices most likely to be connected. */
function findUnenforced(db: Database) {
  return db
    .selectFrom('device_certificates as certificate')
    .innerJoin('device_presence', 'device_presence.device_id', 'certificate.device_id')
    .select(['serial', 'certificate.device_id'])
    .where('revoked_at', 'is not', null)
    .where('enforced_at', 'is', null)
    .orderBy('revoked_at', 'desc')
    .orderBy(sql`presence = 'online'`, 'desc')
    .limit(CERTIFICATES_PER_ROUND)
    .execute();
}

async function takeTurn(db: Database): Promise<boolean> {
  const { rows } = await sql<{ taken: boolean }>`
    SELECT pg_try_advisory_xact_lock(hashtext('sublet:revocation')) AS taken`.execute(db);
  return rows[0]?.taken === true;
}

async function untilRefused(
  listener: DeviceListener,
  probe: IssuedCertificate,
  signal: AbortSignal,
) {
  const deadlineMs = Date.now() + RELOAD_TIMEOUT_MS;
  for (;;) {
    await pause(PROBE_EVERY_MS, signal);
    try {
      await expectRefusal(listener, probe);
      return;
    } catch (cause) {
      if (signal.aborted || Date.now() > deadlineMs) {
        throw new Error('The broker has not loaded the new revocation list', { cause });
      }
    }
  }
}

/** Gives the revoked serials, once the broker is seen to refuse them. */
async function publishList(
  db: Database,
  listener: DeviceListener,
  signal: AbortSignal,
): Promise<Set<string>> {
  const revoked = await db
    .selectFrom('device_certificates')
    .select(['serial', 'revoked_at as revokedAt', 'expires_at'])
    .where('revoked_at', 'is not', null)
    .$narrowType<{ revokedAt: Date }>()
    .execute();
  // A reload cuts off handshakes in progress, so the broker is not given one for nothing.
  if (revoked.length === 0) return new Set();

  // Only this list names the probe, so its refusal proves that this list is the one in force.
  const now = new Date();
  const probe = await throwawayCertificate(listener.authority, 'revocation-probe');
  const entries = revoked.filter((certificate) => certificate.expires_at > now);
  await listener.authority.writeRevocationList(
    [...entries, { serial: probe.serial, revokedAt: now }],
    now,
  );
  await untilRefused(listener, probe, signal);
  return new Set(revoked.map((certificate) => certificate.serial));
}

/**
 * Makes the broker act on revocations: first refuse the certificate, then end the connection, and
 * only then record it. Each step can be repeated, so a crash anywhere just runs them again.
 */
export function startRevocationEnforcement({
  db: pool,
  authority,
  config,
  log,
}: Services): Running {
  const listener = { url: config.deviceMqttInternalUrl, authority };
  // Unknown at the start: the list on disk may be older than the database.
  let refused: Set<string> | undefined;

  /** Gives whether there may be more to do at once. */
  async function enforceSome(db: Database, signal: AbortSignal): Promise<boolean> {
    if (!(await takeTurn(db))) return false;
    const due = await findUnenforced(db);
    if (!refused || due.some(({ serial }) => !refused?.has(serial))) {
      refused = await publishList(db, listener, signal);
    }
    if (due.length === 0) return false;

    const deviceIds = [...new Set(due.map((certificate) => certificate.device_id))];
    const drops = await Promise.allSettled(deviceIds.map((id) => dropConnection(listener, id)));
    const dropped = deviceIds.filter((_, index) => drops[index]?.status === 'fulfilled');
    const serials = due
      .filter(({ device_id }) => dropped.includes(device_id))
      .map(({ serial }) => serial);
    await db
      .updateTable('device_certificates')
      .set({ enforced_at: new Date() })
      .where(isAnyOf('serial', serials))
      .execute();
    await announce(db, ['devices']);

    const failure = drops.find((drop) => drop.status === 'rejected');
    if (!failure) return true;
    log.error({ err: failure.reason }, "A revoked device's connection could not be ended yet");
    await pause(REST_AFTER_FAILURE_MS, signal);
    return false;
  }

  return repeat({ name: 'Enforcing revocations', restMs: LOOK_EVERY_MS, log }, async (signal) => {
    let more = true;
    while (more && !signal.aborted) {
      more = await pool.transaction().execute((db) => enforceSome(db, signal));
    }
  });
}
