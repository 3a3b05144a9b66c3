import type { IssuedCertificate } from '../../pki/authority.ts';
import type { Database } from '../../platform/database.ts';
import { pause } from '../../platform/repeat.ts';
import { isAnyoneSuspended, suspendedCertificates } from '../suspensions/listed.ts';
import { type DeviceListener, expectRefusal, throwawayCertificate } from './device-listener.ts';

const PROBE_EVERY_MS = 100;
const RELOAD_TIMEOUT_MS = 3000;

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
export async function publishList(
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
  if (revoked.length === 0 && !(await isAnyoneSuspended(db))) return new Set();

  // Only this list names the probe, so its refusal proves that this list is the one in force.
  const now = new Date();
  const probe = await throwawayCertificate(listener.authority, 'revocation-probe');
  const entries = revoked.filter((certificate) => certificate.expires_at > now);
  await listener.storeList(
    [
      ...entries,
      ...(await suspendedCertificates(db, now)),
      { serial: probe.serial, revokedAt: now },
    ],
    now,
  );
  await untilRefused(listener, probe, signal);
  return new Set(revoked.map((certificate) => certificate.serial));
}
