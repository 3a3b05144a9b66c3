import { TextInput, type TextInputProps } from '@mantine/core';
import classes from './plans.module.css';

interface DecimalInputProps extends Omit<TextInputProps, 'value' | 'onChange'> {
  value: string;
  onChange: (typed: string) => void;
}

/** Text rather than a number input, which would pass a price through a float. */
export function DecimalInput({ onChange, error, ...props }: DecimalInputProps) {
  return (
    <TextInput
      inputMode="decimal"
      autoComplete="off"
      className={classes.figure}
      error={error && (props.value.trim() ? error : 'Is required')}
      onChange={(event) => onChange(event.currentTarget.value)}
      {...props}
    />
  );
}
