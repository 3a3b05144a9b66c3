import { X509Certificate } from 'node:crypto';
import { expect } from 'vitest';

const P256_ORDER = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n;

const LINE = 'line ticks:standard';
const LATE_LINE = 'line late:2025-01:ticks:standard';
export const ROW = 'usage of task acme-task in tier standard on device acme-0, epoch e1';
const RECEIPT = 'receipt 4 for task acme-task on device acme-0, epoch e1';
const CERTIFICATE = expect.stringMatching(/^certificates: certificate \w+ of device acme-0$/);

/** The other signature that is valid for the same statement and key. */
function mirrored(signature) {
  const s = P256_ORDER - BigInt(`0x${signature.slice(64)}`);
  return signature.slice(0, 64) + s.toString(16).padStart(64, '0');
}

function withNameChanged(pem) {
  const der = Buffer.from(new X509Certificate(pem).raw);
  der.write('X', der.indexOf('acme-0'));
  return new X509Certificate(der).toString();
}

/** What is changed, how, what the seal names, and what the other checks name without its help. */
export const TAMPERINGS = [
  [
    'ticks in usage',
    (file) => (file.usage[0].ticks['ticks:standard'] = '3001'),
    ['usage'],
    [`usage: ${LINE}`, `counters: ${ROW}`],
  ],
  [
    'ticks in a receipt',
    (file) => (file.receipts[0].tiers[0].ticks += 1),
    ['receipts'],
    [`receipts: ${RECEIPT}`],
  ],
  [
    'ticks on a line',
    (file) => (file.invoice.lines[0].quantity = '7001'),
    [LINE],
    [`usage: ${LINE}`],
  ],
  [
    "a line's amount",
    (file) => (file.invoice.lines[0].amount = '7.01'),
    [LINE],
    [`pricing: ${LINE}`],
  ],
  [
    "a line's price",
    (file) => (file.invoice.lines[0].unitPrice = '0.9'),
    [LINE],
    [`pricing: ${LINE}`],
  ],
  [
    "a correction's amount",
    (file) => (file.invoice.lines.at(-1).amount = '3.00'),
    [LATE_LINE],
    [`pricing: ${LATE_LINE}`],
  ],
  [
    "the plan's price",
    (file) => (file.rating.terms.ticks.standard.unitPrice = '1.0001'),
    ['price of tier standard in 2025-02'],
    [`pricing: ${LINE}`],
  ],
  [
    "a corrected month's price",
    (file) => (file.basis.corrected[0].rating.terms.ticks.standard.unitPrice = '1.0001'),
    ['price of tier standard in 2025-01'],
    [`pricing: ${LATE_LINE}`],
  ],
  [
    'a price that nothing used',
    (file) => (file.rating.terms.ticks.spot.unitPrice = '9'),
    ['price of tier spot in 2025-02'],
    [],
  ],
  [
    "a row's tier",
    (file) => (file.usage[0].tier = 'priority'),
    ['usage'],
    [`usage: ${ROW.replace('standard', 'priority')}`],
  ],
  [
    "a receipt's tier",
    (file) => (file.receipts[0].tiers[0].tier = 'priority'),
    ['receipts'],
    [`receipts: ${RECEIPT}`],
  ],
  ['the total', (file) => (file.invoice.total = '1.00'), ['total'], ['pricing: total']],
  ['the tax', (file) => (file.invoice.taxes[0].tax = '1.00'), ['taxes'], ['pricing: taxes']],
  ['the seller', (file) => (file.invoice.seller.name = 'Another'), ['seller'], []],
  [
    'a line twice',
    (file) => file.invoice.lines.push(file.invoice.lines[0]),
    ['list of lines'],
    [`pricing: ${LINE}`],
  ],
  [
    'a line left out',
    (file) => file.invoice.lines.splice(1, 1),
    ['list of lines', 'line placement'],
    ['pricing: line placement'],
  ],
  [
    'an altered certificate',
    (file) => (file.certificates[0].pem = withNameChanged(file.certificates[0].pem)),
    ['certificates'],
    [CERTIFICATE],
  ],
  [
    'text for a certificate',
    (file) => (file.certificates[0].pem = 'none'),
    ['certificates'],
    [CERTIFICATE],
  ],
  [
    "another device's certificate",
    (file) => (file.certificates[0].pem = file.certificates[1].pem),
    ['certificates'],
    [CERTIFICATE],
  ],
  [
    "a receipt that names another device's certificate",
    (file) => (file.receipts[0].certificate = file.certificates[1].serial),
    ['receipts'],
    [`receipts: ${RECEIPT}`],
  ],
  [
    "another authority's certificate for the same key",
    (file, strangersCertificate) => {
      file.certificates[0].pem = strangersCertificate.certPem;
      file.certificates[0].serial = file.receipts[0].certificate = strangersCertificate.serial;
    },
    ['receipts', 'certificates'],
    [CERTIFICATE],
  ],
  [
    'a certificate twice',
    (file) => file.certificates.push(file.certificates[0]),
    ['certificates'],
    [CERTIFICATE],
  ],
  [
    'a receipt twice, with its other valid signature',
    ({ receipts }) => receipts.push({ ...receipts[0], signature: mirrored(receipts[0].signature) }),
    ['receipts'],
    [`receipts: ${RECEIPT}`],
  ],
  [
    'a receipt used again for another epoch',
    ({ receipts }) => receipts.push({ ...receipts[0], epoch: 'e9' }),
    ['receipts'],
    [`receipts: ${RECEIPT.replace('e1', 'e9')}`],
  ],
  [
    'a row twice',
    (file) => file.usage.push(file.usage[0]),
    ['usage'],
    [`usage: ${ROW}`, `usage: ${LINE}`, `usage: ${LATE_LINE}`],
  ],
  [
    'less than nothing billed before',
    (file) => (file.usage[0].billedBefore = '-1'),
    ['usage'],
    [`counters: ${ROW}`],
  ],
];
