import type { AttestationCause } from '@sublet/schemas/http/attestation';
import { identityOf, type Standing } from './standing.ts';

export const reasons: Record<AttestationCause, string> = {
  matches: 'Its image and main programs are the ones that were built and uploaded.',
  image_changed: 'Its image has changed since it was verified.',
  unanswered: 'It has left a challenge unanswered for over 6 hours.',
  too_old: 'It has passed no challenge for two intervals.',
  wrong_key: "Its answer was not signed with the key of any of this device's certificates.",
  replayed: 'It sent an answer to another nonce, though it had the current one.',
  image_altered: 'The hash of its image differs from that of the image it claims to run.',
  other_image: 'Its answers keep describing another image than the one that it reports.',
  program_unknown: 'It runs a program that was never uploaded for that task.',
  image_unknown: 'Its image is neither a release nor a recorded build, so it cannot be compared.',
  never_answered: 'It has not answered a challenge yet.',
  unsupported: 'It has not reported firmware that can attest.',
};

export interface TimelineNote {
  kind: 'attestation_verified' | 'attestation_mismatched' | 'attestation_replayed';
  message: string;
}

/** Routine leaves no event: passing again, failing the same way, or more replays under one nonce. */
export function noteOn(before: Standing, after: Standing): TimelineNote | undefined {
  const { verdict, finding } = after;
  const isNew = verdict !== before.verdict || identityOf(finding) !== identityOf(before.finding);
  if (isNew && finding && verdict !== 'unverified') {
    return { kind: `attestation_${verdict}`, message: reasons[finding.cause] };
  }

  const wasTold = before.replayedAt !== null && before.replayedAt >= before.challenge.issuedAt;
  if (after.refusedReplays === before.refusedReplays || wasTold) return undefined;
  return { kind: 'attestation_replayed', message: 'Its nonce was not the current one.' };
}
