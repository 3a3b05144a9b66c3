import type { Measurement } from '@sublet/schemas/http/attestation';
import type { Attestation } from '@sublet/schemas/mqtt/signed';
import { type Finding, identityOf, type KnownImage, type Standing } from './standing.ts';

/** An update and its undoing can explain one, or by bad luck two. */
export const MAX_CONTRADICTIONS = 3;

export interface Answer {
  attestation: Attestation;
  /** The desired version in the report that carried it. */
  reportedVersion: number | null;
  isSignedByDevice: boolean;
  receivedAt: Date;
}

/** What the server knows while it judges. */
export interface Knowledge {
  desiredVersion: number;
  /** The digest in the device's latest inventory. */
  reportedDigest: string;
  /** The files that are known under the answer's digest. */
  images: readonly KnownImage[];
  isUploaded: (task: string, sha256: string) => boolean;
}

function measure({ attestation }: Answer, { images, isUploaded }: Knowledge): Measurement {
  const { digest, imageBytes, imageSha256, programs } = attestation;
  const expected =
    images.find(({ sha256 }) => sha256 === imageSha256) ??
    images.find(({ sizeBytes }) => sizeBytes === imageBytes) ??
    images[0];
  return {
    digest,
    imageBytes,
    measuredSha256: imageSha256,
    expectedSha256: expected?.sha256 ?? null,
    programs: programs.map((one) => ({ ...one, isUploaded: isUploaded(one.task, one.sha256) })),
  };
}

/** It uses up the challenge, so that only an answer to a fresh nonce can end it. */
function mismatch(standing: Standing, finding: Finding, { receivedAt }: Answer): Standing {
  const isKnown = standing.verdict === 'mismatched';
  // The first fault under a nonce is the one to show, unless it would hide a new one behind a waiver.
  if (isKnown && standing.stage === 'answered' && !standing.isWaived) return standing;

  const isWaived = standing.isWaived && identityOf(standing.finding) === identityOf(finding);
  return {
    ...standing,
    stage: 'answered',
    contradictions: 0,
    failedSizes: [],
    verdict: 'mismatched',
    finding,
    answeredAt: receivedAt,
    isWaived,
  };
}

/**
 * Only these two versions are sure to hold the current nonce. One between them may have been
 * published by a history that was lost when a backup was restored, with a nonce of its own.
 */
function knewCurrentNonce({ challenge }: Standing, answer: Answer, knowledge: Knowledge): boolean {
  const { reportedVersion } = answer;
  return reportedVersion === challenge.version || reportedVersion === knowledge.desiredVersion;
}

function refuseReplay(standing: Standing, answer: Answer, knowledge: Knowledge): Standing {
  const refused = {
    ...standing,
    refusedReplays: standing.refusedReplays + 1,
    replayedAt: answer.receivedAt,
  };
  if (!knewCurrentNonce(standing, answer, knowledge)) return refused;
  return mismatch(refused, { cause: 'replayed', measurement: null }, answer);
}

/** The answer is about another image than was asked about, which an update in between explains. */
function setAside(standing: Standing, answer: Answer, knowledge: Knowledge): Standing {
  if (standing.stage !== 'open') return standing;
  if (knowledge.reportedDigest !== standing.challenge.digest) return { ...standing, stage: 'void' };

  const contradictions = standing.contradictions + 1;
  if (contradictions < MAX_CONTRADICTIONS) return { ...standing, stage: 'void', contradictions };
  const measurement = measure(answer, knowledge);
  return mismatch(standing, { cause: 'other_image', measurement }, answer);
}

/** The answer fails at the size that was asked about, and its digest has one that is untried. */
function mayBeOtherFile(standing: Standing, { attestation }: Answer, { images }: Knowledge) {
  const { challenge, stage, failedSizes } = standing;
  if (stage === 'answered' || attestation.digest !== challenge.digest) return false;

  const isWhole = attestation.imageBytes === challenge.imageBytes;
  if (isWhole && images.some(({ sha256 }) => sha256 === attestation.imageSha256)) return false;
  const tried = [...failedSizes, challenge.imageBytes];
  return images.some(({ sizeBytes }) => !tried.includes(sizeBytes));
}

/** No size is asked about again after it is listed, so the asking ends. */
function ruleOutSize(standing: Standing): Standing {
  if (standing.stage !== 'open') return standing;
  const failedSizes = [...standing.failedSizes, standing.challenge.imageBytes];
  return { ...standing, stage: 'void', failedSizes };
}

function causeOf({ expectedSha256, measuredSha256, programs }: Measurement): Finding['cause'] {
  if (expectedSha256 === null) return 'image_unknown';
  if (expectedSha256 !== measuredSha256) return 'image_altered';
  return programs.every(({ isUploaded }) => isUploaded) ? 'matches' : 'program_unknown';
}

function compare(standing: Standing, answer: Answer, knowledge: Knowledge): Standing {
  const measurement = measure(answer, knowledge);
  const finding = { cause: causeOf(measurement), measurement };

  // A hand-built image is no fault, but naming one must not be a way out of being checked.
  const mayBeHandBuilt = finding.cause === 'image_unknown' && standing.verdict === 'unverified';
  if (finding.cause !== 'matches' && !mayBeHandBuilt) return mismatch(standing, finding, answer);
  if (standing.stage !== 'open') return standing;

  const settled: Standing = {
    ...standing,
    stage: 'answered',
    contradictions: 0,
    failedSizes: [],
    finding,
    answeredAt: answer.receivedAt,
    isWaived: false,
  };
  if (mayBeHandBuilt) return settled;
  return { ...settled, verdict: 'verified', verifiedAt: standing.challenge.issuedAt };
}

/** Gives `standing` itself if the answer changes nothing. A repeat can only make things worse. */
export function judgeAnswer(standing: Standing, answer: Answer, knowledge: Knowledge): Standing {
  const { challenge } = standing;
  const { nonce, digest, imageBytes } = answer.attestation;
  if (!answer.isSignedByDevice) {
    return mismatch(standing, { cause: 'wrong_key', measurement: null }, answer);
  }
  if (nonce !== challenge.nonce) return refuseReplay(standing, answer, knowledge);
  if (mayBeOtherFile(standing, answer, knowledge)) return ruleOutSize(standing);
  if (digest !== challenge.digest || imageBytes !== challenge.imageBytes) {
    return setAside(standing, answer, knowledge);
  }

  const wasKnownTooLate = imageBytes === 0 && knowledge.images.length > 0;
  if (!wasKnownTooLate) return compare(standing, answer, knowledge);
  return standing.stage === 'open' ? { ...standing, stage: 'void' } : standing;
}
