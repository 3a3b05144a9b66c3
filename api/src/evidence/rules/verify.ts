import type { Evidence } from '@sublet/schemas/evidence';
import type { Proof } from '@sublet/schemas/http/proof';
import { checkAuthority } from './certificates.ts';
import { Findings } from './findings.ts';
import { checkSeal } from './seal.ts';
import { checkSignatures } from './signatures.ts';
import { Tally } from './tally.ts';
import { conclude } from './verdict.ts';

/**
 * Checks all of a file, whatever its seal says: the manufacturer can seal anything.
 * Without `authorityFingerprint`, the file's own authority is taken at its word.
 */
export async function verifyEvidence(
  file: Evidence,
  { authorityFingerprint }: { authorityFingerprint?: string | undefined } = {},
): Promise<Proof> {
  const findings = new Findings();
  const authority = checkAuthority(file.authority, authorityFingerprint, findings);
  await checkSeal(file, authority, findings);

  const tally = new Tally(file, findings);
  tally.add(file.usage, await checkSignatures(file, authority, findings));
  return conclude(file, tally, findings);
}
