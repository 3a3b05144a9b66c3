// What `sublet verify` and the invoice page both say of a proof, so that they can be compared.
// It is apart from the schemas to keep zod out of the dashboard.
import type { Proof, ProofCheck, UnprovenReason } from './http/proof.ts';

export const CHECK_IN_WORDS: Record<ProofCheck, string> = {
  authority: "The authority's certificate",
  certificates: 'Each certificate is from the authority, for its device',
  receipts: 'Each receipt is signed by its device, and used once',
  usage: 'The usage adds up to the lines',
  counters: 'No device signed for less than is billed',
  pricing: 'Priced again, the lines and totals are the same',
  seal: 'Nothing has changed since the file was sealed',
  together: 'The invoices agree on what was billed before',
};

export const REASON_IN_WORDS: Record<UnprovenReason, string> = {
  no_receipt: 'The device has sent no receipt for the epoch',
  after_last_receipt: "Counted after the device's last receipt",
  before_epochs: 'Counted before epochs were recorded',
  failed: 'Part of an item that failed a check',
};

export const BEYOND_RECEIPTS =
  'Receipts do not cover reservations, fees, the prices agreed or the split between months.';

export function shareInWords({ provenPercent }: Pick<Proof, 'provenPercent'>): string {
  if (provenPercent === null) return 'No ticks are billed';
  return `${provenPercent}% of the billed ticks are proven`;
}
