import type { EvidenceHead, EvidenceInvoice } from '@sublet/schemas/evidence';
import type { BillLine } from '@sublet/schemas/http/bills';
import { MAX_DEVICES_PER_REASON, type Proof, unprovenReason } from '@sublet/schemas/http/proof';
import { minorDigits } from '@sublet/schemas/money';
import { isTickLine, unitsIn } from '../../billing/rules/rating.ts';
import { sumOfUnits, unitsOf, writeUnits } from '../../pricing/rules/exact.ts';
import { checkBasis, remarksOnBasis } from './basis.ts';
import { fingerprintOf } from './certificates.ts';
import { within } from './counters.ts';
import type { Findings } from './findings.ts';
import { checkPricing } from './reprice.ts';
import { chargeIn, type Tally } from './tally.ts';

/** A charge's amount is shared by its ticks. The proven part is rounded towards zero. */
function shareOf(lines: BillLine[], provenTicks: bigint, digits: number) {
  const billed = sumOfUnits(lines.map((line) => unitsOf(line.quantity, 0)));
  const proven = within(billed, provenTicks);
  const units = unitsIn(lines, digits);
  return { billed, proven, units, provenUnits: billed > 0n ? (units * proven) / billed : 0n };
}

function sumsOf({ lines, currency, subtotal }: EvidenceInvoice, tally: Tally) {
  const digits = minorDigits(currency);
  const tickLines = lines.filter(isTickLine);
  const shares = [...new Set(tickLines.map(chargeIn))].map((charge) => {
    const ofCharge = tickLines.filter((line) => chargeIn(line) === charge);
    return shareOf(ofCharge, tally.provenByCharge.get(charge) ?? 0n, digits);
  });
  const total = (key: keyof (typeof shares)[number]) => sumOfUnits(shares.map((one) => one[key]));

  const amounts = {
    proven: writeUnits(total('provenUnits'), digits),
    unproven: writeUnits(total('units') - total('provenUnits'), digits),
    other: writeUnits(unitsOf(subtotal, digits) - total('units'), digits),
    subtotal,
  };
  return { billed: total('billed'), proven: total('proven'), amounts };
}

/** Whatever no other reason explains is on a line or a row that failed. */
function byReason({ unproven }: Tally, unprovenTicks: bigint): Proof['unproven'] {
  let unexplained = unprovenTicks;
  return unprovenReason.options.flatMap((reason) => {
    const byDevice = unproven.get(reason) ?? new Map<string, bigint>();
    const ticks = reason === 'failed' ? unexplained : sumOfUnits(byDevice.values());
    unexplained -= ticks;
    if (ticks <= 0n) return [];

    const devices = [...byDevice]
      .sort(([, a], [, b]) => Number(b - a))
      .slice(0, MAX_DEVICES_PER_REASON)
      .map(([device, own]) => ({ device, ticks: String(own) }));
    return { reason, ticks: String(ticks), deviceCount: byDevice.size, devices };
  });
}

/** Runs the checks that need the whole invoice, once the tally has every row. */
export function conclude(head: EvidenceHead, tally: Tally, findings: Findings): Proof {
  const { invoice } = head;
  tally.end();
  checkBasis(head, tally.hasEpochs, findings);
  checkPricing(head, findings);

  const { billed, proven, amounts } = sumsOf(invoice, tally);
  return {
    number: invoice.number,
    currency: invoice.currency,
    isVoid: invoice.voidedAt !== null,
    authority: fingerprintOf(head.authority),
    ticks: { billed: String(billed), proven: String(proven), unproven: String(billed - proven) },
    provenPercent: billed > 0n ? writeUnits((10_000n * proven) / billed, 2) : null,
    unproven: byReason(tally, billed - proven),
    amounts,
    checked: tally.checked,
    remarks: remarksOnBasis(head),
    ...findings.list(),
  };
}
