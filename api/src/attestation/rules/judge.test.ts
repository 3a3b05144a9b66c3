import { expect, test } from 'vitest';
import { type Candidate, takesScheduledChallenge } from './due.ts';
import { judgeAnswer, MAX_CONTRADICTIONS } from './judge.ts';
import type { Standing } from './standing.ts';

const issuedAt = new Date('2026-03-01T00:00:00Z');
const open: Standing = {
  challenge: { nonce: 'new', digest: 'd1', imageBytes: 100, version: 20, issuedAt },
  stage: 'open',
  contradictions: 0,
  failedSizes: [],
  verdict: 'unverified',
  finding: null,
  answeredAt: null,
  verifiedAt: null,
  isWaived: false,
  refusedReplays: 0,
  replayedAt: null,
};

function judge(standing: Standing, said = {}, known = {}, reportedVersion: number | null = 20) {
  const honest = { nonce: 'new', digest: 'd1', imageBytes: 100, imageSha256: 'good' };
  const attestation = { ...honest, programs: [], signature: '', ...said };
  const receivedAt = new Date('2026-03-02T00:00:00Z');
  return judgeAnswer(
    standing,
    { attestation, reportedVersion, isSignedByDevice: true, receivedAt },
    {
      desiredVersion: 30,
      reportedDigest: 'd1',
      images: [
        { sizeBytes: 100, sha256: 'good' },
        { sizeBytes: 100, sha256: 'signed again' },
      ],
      isUploaded: () => true,
      ...known,
    },
  );
}

test('freshness dates from the nonce, and any known file of the digest passes', () => {
  expect(judge(open)).toMatchObject({ verdict: 'verified', verifiedAt: issuedAt });
  expect(judge(open, { imageSha256: 'signed again' }).verdict).toBe('verified');
});

test('a repeat can turn verified into mismatched, and never the reverse', () => {
  const verified = judge(open);
  expect(judge(verified)).toBe(verified);
  const mismatched = judge(verified, { imageSha256: 'bad' });
  expect(mismatched.finding?.cause).toBe('image_altered');
  expect(judge(mismatched)).toBe(mismatched);
});

test.each([
  ['from before the challenge', 19, 'unverified'],
  ['that names no version', null, 'unverified'],
  ['with the version that brought the nonce', 20, 'mismatched'],
  ['with a version that a restore may have lost', 25, 'unverified'],
  ['with the present version', 30, 'mismatched'],
  ['that is ahead of a restored server', 31, 'unverified'],
])('another nonce in a report %s', (_, version, verdict) => {
  expect(judge(open, { nonce: 'old' }, {}, version)).toMatchObject({ verdict, refusedReplays: 1 });
});

test.each([{ digest: 'd2' }, { imageBytes: 99 }])('answering for %o cannot go on', (said) => {
  let standing = open;
  for (let answers = 1; answers < MAX_CONTRADICTIONS; answers += 1) {
    standing = judge(standing, said);
    expect(judge(standing, said)).toMatchObject({ stage: 'void', contradictions: answers });
    standing = { ...standing, stage: 'open' };
  }
  expect(judge(standing, said).finding?.cause).toBe('other_image');

  const updated = judge(standing, said, { reportedDigest: 'd2' });
  expect(updated).toMatchObject({ stage: 'void', verdict: 'unverified' });
});

test('a repeat of the answer that failed at one size does not fail the other', () => {
  const images = [100, 90].map((sizeBytes) => ({ sizeBytes, sha256: `good ${sizeBytes}` }));
  const failed = judge(open, {}, { images });
  expect(failed).toMatchObject({ stage: 'void', verdict: 'unverified', failedSizes: [100] });
  expect(judge(failed, {}, { images })).toBe(failed);
});

test('an unknown image is no way out of a mismatch, and hashing nothing verifies nothing', () => {
  const unsized = { ...open, challenge: { ...open.challenge, imageBytes: 0 } };
  const nothing = { imageBytes: 0, imageSha256: 'empty' };
  expect(judge({ ...unsized, verdict: 'mismatched' }, nothing, { images: [] })).toMatchObject({
    verdict: 'mismatched',
    finding: { cause: 'image_unknown' },
  });
  expect(judge(unsized, nothing)).toMatchObject({ stage: 'void', verdict: 'unverified' });
});

test('a challenge that was heard, but whose answer is lost, is replaced on schedule', () => {
  const image = { digest: 'd1', imageBytes: 100 };
  const device: Candidate = {
    ...image,
    id: 'a',
    presence: 'sleeping',
    isPending: false,
    isOnTrial: false,
    last: { ...image, stage: 'open', verdict: 'verified' },
  };
  expect(takesScheduledChallenge(device)).toBe(true);
  expect(takesScheduledChallenge({ ...device, isPending: true })).toBe(false);
  expect(takesScheduledChallenge({ ...device, isOnTrial: true })).toBe(false);
});
