// The broker judges a certificate during the handshake only. A client that began one before the
// list changed can still sign in afterwards, so one drop is not always enough.

/** Enough for a small board to finish its handshake. */
const EARLY_RECHECK_MS = 3000;
/** Past the 90 s for which Mosquitto waits for a connected socket to sign in. */
const LAST_RECHECK_MS = 120_000;

/** When to end the connection next, or `null` when it need not be ended again. */
export function nextRecheck(
  certificate: { enforcedAt: Date; deviceHasValid: boolean },
  now: Date,
): Date | null {
  // A device that has moved to another certificate is spared one of the interruptions.
  const delaysMs = certificate.deviceHasValid
    ? [LAST_RECHECK_MS]
    : [EARLY_RECHECK_MS, LAST_RECHECK_MS];
  const instants = delaysMs.map((delayMs) => new Date(certificate.enforcedAt.getTime() + delayMs));
  return instants.find((instant) => instant > now) ?? null;
}
