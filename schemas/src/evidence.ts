/**
 * An invoice's evidence file. Every object is strict and nothing is normalised, so that what is
 * parsed is what was sealed.
 */
import { z } from 'zod';
import { billLine, planName, priceStep, taxGroup } from './http/bills.ts';
import { instant } from './http/common.ts';
import { invoiceDocument, party } from './http/invoice-document.ts';
import { invoiceKind } from './http/invoices.ts';
import { price, terms } from './http/prices.ts';
import { month } from './months.ts';
import { deviceToken } from './mqtt/report.ts';
import { sha256, signature } from './mqtt/signed.ts';

export const EVIDENCE_FORMAT = 'sublet evidence 1';

/** A row is one task in one tier and epoch of one device. */
export const MAX_USAGE_ROWS = 500_000;
/** Just under the longest text that Node can parse. */
export const MAX_EVIDENCE_BYTES = 500_000_000;
export const MAX_UNACCOUNTED_ROWS = 100;

/** No device id has a space, and the services' name is another. */
export const SEAL_NAME = 'Sublet evidence seal';
/** Document signing, from RFC 9336. TLS accepts it from neither a client nor a server. */
export const SEAL_PURPOSE = '1.3.6.1.5.5.7.3.36';

/** The epoch of ticks that were counted before epochs were recorded. */
export const UNKNOWN_EPOCH = '';

const whole = z.int().min(0);
const integer = z.string().regex(/^-?\d{1,40}$/, 'must be a whole number, as a string');
const figure = z.string().regex(/^-?\d{1,60}(\.\d{1,12})?$/, 'must be a decimal string');
const ratio = z.string().regex(/^\d{1,60}(\/[1-9]\d{0,60})?$/, 'must be a ratio, such as "5/3"');
/** White space would let two different receipts share one signed statement. */
const word = z.string().regex(/^[!-~]{1,64}$/, 'must be 1 to 64 characters without spaces');
const pem = z.string().max(10_000);

const line = z.strictObject({
  ...billLine.shape,
  quantity: figure,
  steps: z.array(z.strictObject(priceStep.shape)),
  amount: figure,
  taxRate: figure,
});

const invoice = z.strictObject({
  ...invoiceDocument.shape,
  id: z.uuid(),
  kind: invoiceKind,
  number: word,
  tenant: word,
  month,
  currency: word,
  issuedAt: instant,
  dueOn: z.iso.date().nullable(),
  voidedAt: instant.nullable(),
  voidReason: z.string().nullable(),
  seller: z.strictObject(party.shape),
  buyer: z.strictObject(party.shape),
  plan: z.strictObject(planName.shape).nullable(),
  lines: z.array(line).max(10_000),
  subtotal: figure,
  taxes: z.array(z.strictObject(taxGroup.shape)),
});
export type EvidenceInvoice = z.infer<typeof invoice>;

/** All that prices one month, besides its ticks. */
const rating = z.strictObject({
  terms: z.strictObject({ ...terms.shape, ticks: z.record(word, price) }),
  tax: z.strictObject({ rate: figure, note: z.string().nullable() }),
  /** By meter, exactly: a line shows them to six places. */
  reserved: z.record(word, ratio),
});

const basis = z.strictObject({
  /** The tenant's other invoices that were not void, with their lines for the months billed here. */
  stood: z.array(z.strictObject({ number: word, month, lines: z.array(line) })).max(2400),
  /** Each month whose late usage is billed here, with all its ticks by tier. */
  corrected: z
    .array(z.strictObject({ number: word, month, rating, ticks: z.record(word, integer) }))
    .max(2400),
});
export type Basis = z.infer<typeof basis>;

const usageRow = z.strictObject({
  device: word,
  epoch: z.union([deviceToken, z.literal(UNKNOWN_EPOCH)]),
  task: word,
  tier: word,
  /** By the id of the line that bills them. Negative on a line that takes them off. */
  ticks: z.record(z.string().max(200), integer),
  /** On the invoices that stood. */
  billedBefore: integer,
  /** The last report that added to these ticks, or to those billed before. */
  lastSeq: whole,
});
export type UsageRow = z.infer<typeof usageRow>;

/** By how much a line's breakdown exceeds its epochs. An honest invoice has none. */
const unaccountedRow = z.strictObject({
  line: z.string().max(200),
  task: word,
  device: word,
  ticks: integer,
});
export type UnaccountedRow = z.infer<typeof unaccountedRow>;

const receipt = z.strictObject({
  device: word,
  epoch: deviceToken,
  seq: whole,
  time: whole,
  task: word,
  program: sha256.nullable(),
  tiers: z.array(z.strictObject({ tier: word, ticks: whole, slices: whole, preemptions: whole })),
  signature,
  /** The serial of the certificate whose key signed it. */
  certificate: word,
});
export type Receipt = z.infer<typeof receipt>;

const deviceCertificate = z.strictObject({ serial: word, device: word, pem });
export type DeviceCertificate = z.infer<typeof deviceCertificate>;

const seal = z.strictObject({
  /** By each item's name, the SHA-256 of its canonical JSON. */
  digests: z.record(z.string().max(300), sha256),
  certificate: pem,
  signature,
});
export type Seal = z.infer<typeof seal>;

export const evidence = z.strictObject({
  format: z.literal(EVIDENCE_FORMAT),
  madeAt: instant,
  invoice,
  rating,
  /** Null if the invoice is from before it was kept. Its corrections cannot be priced again. */
  basis: basis.nullable(),
  unaccounted: z.array(unaccountedRow).max(MAX_UNACCOUNTED_ROWS),
  /** The certificate of the manufacturer's authority. */
  authority: pem,
  usage: z.array(usageRow).max(MAX_USAGE_ROWS),
  receipts: z.array(receipt).max(MAX_USAGE_ROWS),
  certificates: z.array(deviceCertificate).max(MAX_USAGE_ROWS),
  seal,
});
export type Evidence = z.infer<typeof evidence>;

/** The parts that grow with the number of devices. */
export const SECTIONS = ['usage', 'receipts', 'certificates'] as const;
export type Section = (typeof SECTIONS)[number];

export type EvidenceHead = Omit<Evidence, Section | 'seal'>;
