import {
  type Evidence,
  EVIDENCE_FORMAT,
  type EvidenceHead,
  type Seal,
  SEAL_NAME,
  SEAL_PURPOSE,
  type Section,
} from '@sublet/schemas/evidence';
import { isSignedByAsync } from '../../pki/rules/statements.ts';
import type { Sealer } from '../../pki/sealer.ts';
import { canonical, digestOf, ListDigest } from './canonical.ts';
import { type Opened, openIssued } from './certificates.ts';
import type { Findings } from './findings.ts';
import { lineName } from './names.ts';

type Item = [name: string, value: unknown];
type Body = Omit<Evidence, 'seal'>;
type SectionDigests = Record<Section, string>;

function ratingItems({ terms, tax, reserved }: EvidenceHead['rating'], month: string): Item[] {
  const { ticks, minimum, maximum, ...meters } = terms;
  const items: Item[] = [
    ...Object.entries(ticks).map(([tier, price]): Item => [`price of tier ${tier}`, price]),
    ...Object.entries(meters).map(([meter, price]): Item => [`price of ${meter}`, price]),
    ['minimum and maximum', { minimum, maximum }],
    ['tax rate', tax],
    ['reservations', reserved],
  ];
  return items.map(([name, value]) => [`${name} in ${month}`, value]);
}

function basisItems(basis: EvidenceHead['basis']): Item[] {
  const corrected = basis?.corrected ?? [];
  return [
    ['earlier invoices', basis?.stood ?? null],
    ['corrected months', corrected.map(({ number, month }) => ({ number, month }))],
    ...corrected.flatMap(({ month, rating, ticks }): Item[] => [
      ...ratingItems(rating, month),
      [`ticks in ${month}`, ticks],
    ]),
  ];
}

/** All of the head, in parts small enough for a failure to say what changed. */
function itemsOf({ invoice, rating, basis, ...others }: EvidenceHead): Item[] {
  const { lines, ...fields } = invoice;
  return [
    ...lines.map((line): Item => [lineName(line.id), line]),
    ['list of lines', lines.map(({ id }) => id)],
    ...ratingItems(rating, invoice.month),
    ...basisItems(basis),
    ...Object.entries(fields),
    ...Object.entries(others),
  ];
}

function digestsOf(head: EvidenceHead, sections: SectionDigests, sealPem: string) {
  const items: Item[] = [...itemsOf(head), ['seal certificate', sealPem]];
  const digests = Object.fromEntries(items.map(([name, value]) => [name, digestOf(value)]));
  return { ...digests, ...sections };
}

function digestOfList(rows: readonly unknown[]): string {
  const digest = new ListDigest();
  for (const row of rows) digest.add(row);
  return digest.end();
}

function split({ usage, receipts, certificates, ...head }: Body) {
  const sections = {
    usage: digestOfList(usage),
    receipts: digestOfList(receipts),
    certificates: digestOfList(certificates),
  };
  return { head, sections };
}

function sealStatement(digests: Seal['digests']): string {
  return `${EVIDENCE_FORMAT} seal\n${canonical(digests)}\n`;
}

export function sealOver(head: EvidenceHead, sections: SectionDigests, sealer: Sealer): Seal {
  const digests = digestsOf(head, sections, sealer.certPem);
  return { digests, certificate: sealer.certPem, signature: sealer.sign(sealStatement(digests)) };
}

export function sealEvidence(body: Body, sealer: Sealer): Evidence {
  const { head, sections } = split(body);
  return { ...body, seal: sealOver(head, sections, sealer) };
}

async function faultOfSignature(seal: Seal, authority?: Opened): Promise<string | undefined> {
  const opened = openIssued(seal.certificate, SEAL_NAME, authority);
  if (typeof opened === 'string') return `Its certificate is not valid. ${opened}`;
  // Node gives nothing for a certificate without purposes, whatever its types say.
  const purposes = opened.certificate.keyUsage as string[] | undefined;
  if (!purposes?.includes(SEAL_PURPOSE)) return 'Its certificate is not one for sealing.';
  const isRight = await isSignedByAsync(opened.key, sealStatement(seal.digests), seal.signature);
  return isRight ? undefined : 'The manufacturer did not sign this list of digests.';
}

export async function checkSeal(
  { seal, ...body }: Evidence,
  authority: Opened | undefined,
  findings: Findings,
): Promise<void> {
  const fault = await faultOfSignature(seal, authority);
  if (fault) findings.fail('seal', 'seal', fault);

  const { head, sections } = split(body);
  const found = new Map(Object.entries(digestsOf(head, sections, seal.certificate)));
  const sealed = new Map(Object.entries(seal.digests));
  for (const [name, digest] of found) {
    if (sealed.get(name) === digest) continue;
    const change = sealed.has(name) ? 'changed' : 'added';
    findings.fail('seal', name, `It was ${change} after the file was sealed.`);
  }
  for (const name of sealed.keys()) {
    if (!found.has(name)) findings.fail('seal', name, 'It was removed after the file was sealed.');
  }
}
