import { DAY_MS } from '@sublet/schemas/durations';
import type { Report } from '@sublet/schemas/mqtt/report';
import type { Attestation, ReportedReceipt } from '@sublet/schemas/mqtt/signed';
import type { Refusal } from './ledger.ts';
import { MAX_ATTESTATIONS_PER_DAY, MAX_RECEIPTS_PER_DAY } from './limits.ts';

/** Stored as JSON in `signed_inbox.body`: all that a check needs of the report. */
export interface SignedBodies {
  receipts: Pick<Report, 'epoch' | 'seq' | 'time' | 'tasks'> & { receipts: ReportedReceipt[] };
  attestation: { attestation: Attestation; desiredVersion: number | null };
}

export type SignedKind = keyof SignedBodies;

export interface Signed {
  kind: SignedKind;
  receivedAtMs: number;
  body: SignedBodies[SignedKind];
}

/** How many were taken from a device on one UTC day, counted from 1970. */
export interface SignedToday {
  day: number;
  receipts: number;
  attestations: number;
}

interface SignedAdmission {
  today: SignedToday;
  admitted: Signed[];
  refusal?: Refusal;
}

function overLimit(limit: number, what: string): Refusal {
  const detail = `The device sent over ${limit} ${what} in one day. The report's usage was counted.`;
  return { cause: 'too_many_signatures', detail };
}

/** Takes what a report carries signed, as far as the day's limits allow. Nothing is checked yet. */
export function admitSigned(
  report: Report,
  before: SignedToday | undefined,
  receivedAtMs: number,
): SignedAdmission {
  const day = Math.floor(receivedAtMs / DAY_MS);
  const today = before?.day === day ? { ...before } : { day, receipts: 0, attestations: 0 };
  const admission: SignedAdmission = { today, admitted: [] };
  const { epoch, seq, time, tasks, attestation } = report;
  const receipts = report.receipts ?? [];

  if (today.receipts + receipts.length > MAX_RECEIPTS_PER_DAY) {
    admission.refusal = overLimit(MAX_RECEIPTS_PER_DAY, 'receipts');
  } else if (receipts.length > 0) {
    today.receipts += receipts.length;
    const body = { epoch, seq, time, tasks, receipts };
    admission.admitted.push({ kind: 'receipts', receivedAtMs, body });
  }

  if (attestation && today.attestations >= MAX_ATTESTATIONS_PER_DAY) {
    admission.refusal = overLimit(MAX_ATTESTATIONS_PER_DAY, 'attestations');
  } else if (attestation) {
    today.attestations += 1;
    const body = { attestation, desiredVersion: report.desiredVersion ?? null };
    admission.admitted.push({ kind: 'attestation', receivedAtMs, body });
  }
  return admission;
}
