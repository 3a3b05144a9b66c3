import type { EvidenceHead, Section } from '@sublet/schemas/evidence';
import type { Sealer } from '../pki/sealer.ts';
import type { Database } from '../platform/database.ts';
import { certificatesWith, readReceiptsFor, usageIn, type UsagePages } from './rows.ts';
import { ListDigest } from './rules/canonical.ts';
import { sealOver } from './rules/seal.ts';

function field(name: string, value: unknown): string {
  return `  "${name}": ${JSON.stringify(value, null, 2).replaceAll('\n', '\n  ')}`;
}

/** Writes a row on each line, and gives the section's digest. */
async function* section(name: Section, pages: AsyncIterable<unknown[]>) {
  const digest = new ListDigest();
  let separator = '';
  yield `  "${name}": [`;
  for await (const rows of pages) {
    if (rows.length === 0) continue;
    yield separator + rows.map((row) => `\n    ${digest.add(row)}`).join();
    separator = ',';
  }
  yield '\n  ],\n';
  return digest.end();
}

/** The file's text, in pieces. The seal comes last, so no more than a page is ever in memory. */
export async function* writeEvidence(
  db: Database,
  head: EvidenceHead,
  pages: UsagePages,
  sealer: Sealer,
): AsyncGenerator<string> {
  const serials = new Set<string>();
  async function* receiptPages() {
    for await (const rows of usageIn(db, pages)) {
      const found = await readReceiptsFor(db, rows);
      for (const { certificate } of found) serials.add(certificate);
      yield found;
    }
  }

  const fields = Object.entries(head).map(([name, value]) => `${field(name, value)},\n`);
  yield `{\n${fields.join('')}`;
  const usage = yield* section('usage', usageIn(db, pages));
  const receipts = yield* section('receipts', receiptPages());
  const certificates = yield* section('certificates', certificatesWith(db, serials));
  yield `${field('seal', sealOver(head, { usage, receipts, certificates }, sealer))}\n}\n`;
}
