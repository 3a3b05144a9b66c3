import { MINUTE_MS } from '@sublet/schemas/durations';
import type { Alert, AlertKind } from '@sublet/schemas/http/alerts';

interface Temperament {
  severity: Alert['severity'];
  /** How long the condition must hold to open an alert, and be gone to resolve it. */
  opensAfterMs: number;
  resolvesAfterMs: number;
}

export const temperaments: Record<AlertKind, Temperament> = {
  ingest_stalled: { severity: 'critical', opensAfterMs: 30_000, resolvesAfterMs: 2 * MINUTE_MS },
  device_overdue: { severity: 'critical', opensAfterMs: MINUTE_MS, resolvesAfterMs: 5 * MINUTE_MS },
  crash_loop: { severity: 'critical', opensAfterMs: 0, resolvesAfterMs: 5 * MINUTE_MS },
  call_flood: { severity: 'critical', opensAfterMs: 0, resolvesAfterMs: 5 * MINUTE_MS },
  held_usage: { severity: 'warning', opensAfterMs: 0, resolvesAfterMs: 2 * MINUTE_MS },
  bad_clock: { severity: 'warning', opensAfterMs: 5 * MINUTE_MS, resolvesAfterMs: 5 * MINUTE_MS },
  budget: { severity: 'warning', opensAfterMs: 0, resolvesAfterMs: MINUTE_MS },
  certificate_expiring: { severity: 'warning', opensAfterMs: 0, resolvesAfterMs: MINUTE_MS },
  device_refused: { severity: 'warning', opensAfterMs: 0, resolvesAfterMs: MINUTE_MS },
  device_flooding: { severity: 'warning', opensAfterMs: 0, resolvesAfterMs: 5 * MINUTE_MS },
  device_full: { severity: 'warning', opensAfterMs: 0, resolvesAfterMs: MINUTE_MS },
  attestation_failed: { severity: 'critical', opensAfterMs: 0, resolvesAfterMs: MINUTE_MS },
  rollout_halted: { severity: 'critical', opensAfterMs: 0, resolvesAfterMs: 0 },
};
