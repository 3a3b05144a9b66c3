import type { PricePreview, PricePreviewRequest } from '@sublet/schemas/http/plans';
import { minorDigits } from '@sublet/schemas/money';
import { exact, writeQuantity, writeRounded } from './rules/exact.ts';
import { applyPrice } from './rules/price.ts';

export function previewPrice({ currency, price, quantity }: PricePreviewRequest): PricePreview {
  const digits = minorDigits(currency);
  const { steps, usage, fees } = applyPrice(price, exact(quantity));
  return {
    amount: writeRounded(usage.add(fees), digits),
    steps: steps.map((step) => ({ ...step, quantity: writeQuantity(step.quantity) })),
    fees: writeRounded(fees, digits),
  };
}
