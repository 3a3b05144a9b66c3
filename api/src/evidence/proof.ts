import type { EvidenceHead } from '@sublet/schemas/evidence';
import type { Proof } from '@sublet/schemas/http/proof';
import type { Database } from '../platform/database.ts';
import { readReceiptsFor, usageIn, type UsagePages } from './rows.ts';
import { Findings } from './rules/findings.ts';
import { Tally } from './rules/tally.ts';
import { conclude } from './rules/verdict.ts';

/** What `sublet verify` would say of the file. Receipts' signatures were checked on arrival. */
export async function readProof(
  db: Database,
  head: EvidenceHead,
  pages: UsagePages,
): Promise<Proof> {
  const findings = new Findings();
  const tally = new Tally(head, findings);
  for await (const usage of usageIn(db, pages)) tally.add(usage, await readReceiptsFor(db, usage));
  return conclude(head, tally, findings);
}
