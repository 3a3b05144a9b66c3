import { NumberInput, type NumberInputProps } from '@mantine/core';

/** For a quantity that cannot be negative. It is whole unless `allowDecimal` is set. */
export function AmountInput(props: NumberInputProps) {
  return <NumberInput hideControls allowNegative={false} allowDecimal={false} {...props} />;
}
