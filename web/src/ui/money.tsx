import { formatMoney } from '../lib/money.ts';

export function Money({ amount, currency }: { amount: string; currency: string }) {
  return (
    <data value={amount} title={`${amount} ${currency}`}>
      {formatMoney(amount, currency)}
    </data>
  );
}
