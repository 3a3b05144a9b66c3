import type { AttestationCause, Measurement } from '@sublet/schemas/http/attestation';

export type Verdict = 'verified' | 'mismatched' | 'unverified';

/** A challenge is `void` when its answer was about another image or file, and so settled nothing. */
export type Stage = 'open' | 'answered' | 'void';

/** Stored as JSON in `attestations.finding`: a change to it needs a migration. */
export interface Finding {
  cause: AttestationCause;
  /** Null when the answer was not the device's own and current one, so its hashes mean nothing. */
  measurement: Measurement | null;
}

export interface IssuedChallenge {
  nonce: string;
  digest: string;
  imageBytes: number;
  /** The desired version that first carried it. */
  version: number;
  issuedAt: Date;
}

/** All that is remembered of one device's attestation. */
export interface Standing {
  challenge: IssuedChallenge;
  stage: Stage;
  /** Answers in a row that disagreed with the device's own inventory. */
  contradictions: number;
  /** The sizes of the challenged digest that it has failed at, while others are still to try. */
  failedSizes: number[];
  verdict: Verdict;
  finding: Finding | null;
  answeredAt: Date | null;
  /** When the challenge was issued that it last passed. */
  verifiedAt: Date | null;
  isWaived: boolean;
  refusedReplays: number;
  replayedAt: Date | null;
}

export interface KnownImage {
  sizeBytes: number;
  sha256: string;
}

export function holdsUsage({ verdict, isWaived }: Standing): boolean {
  return verdict === 'mismatched' && !isWaived;
}

/** What tells one mismatch from another. Tasks come and go without making it a new one. */
export function identityOf(finding: Finding | null): string {
  const { digest, measuredSha256, programs = [] } = finding?.measurement ?? {};
  const strays = finding?.cause === 'program_unknown' ? programs.filter((p) => !p.isUploaded) : [];
  const strayNames = strays.map(({ task, sha256 }) => `${task} ${sha256}`).sort();
  return JSON.stringify([finding?.cause, digest, measuredSha256, strayNames]);
}
