/** The basis is what a file says of the tenant's other invoices. Only its form can be checked alone. */
import type { EvidenceHead } from '@sublet/schemas/evidence';
import type { Findings } from './findings.ts';

const NO_BASIS =
  'Its corrections were not priced again: it was issued before Sublet kept what they rest on.';

/** Sublet has kept a basis for as long as it has recorded epochs. */
export function checkBasis({ basis }: EvidenceHead, hasEpochs: boolean, findings: Findings): void {
  const fail = (message: string) => findings.fail('pricing', 'earlier invoices', message);
  if (!basis) {
    if (hasEpochs) fail('They are left out, though the invoice is recent enough to have them.');
    return;
  }

  const seen = new Set<string>();
  for (const name of basis.stood.flatMap(({ number, month }) => [number, month])) {
    if (seen.has(name)) fail(`${name} is among them twice.`);
    seen.add(name);
  }
}

export function remarksOnBasis({ invoice, basis }: EvidenceHead): string[] {
  if (invoice.lines.every((line) => line.correction === null)) return [];
  if (!basis) return [NO_BASIS];

  const numbers = basis.stood.filter(({ lines }) => lines.length > 0).map(({ number }) => number);
  if (numbers.length === 0) return [];
  const restOn = `Its corrections rest on what ${numbers.join(', ')} billed`;
  return [`${restOn}, which is checked only if that evidence is verified together with this.`];
}
