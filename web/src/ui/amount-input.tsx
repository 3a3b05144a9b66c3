import { NumberInput, type NumberInputProps } from '@mantine/core';

/** A number input holds text while it is empty. */
export type Typed = number | string;

/** For a quantity that cannot be negative. It is whole unless `allowDecimal` is set. */
export function AmountInput(props: NumberInputProps) {
  return <NumberInput hideControls allowNegative={false} allowDecimal={false} {...props} />;
}
