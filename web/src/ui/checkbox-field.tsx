import { Checkbox, type CheckboxProps } from '@mantine/core';
import type { Field } from './use-form.ts';

type CheckboxFieldProps = Field<boolean> &
  Pick<CheckboxProps, 'label' | 'description' | 'disabled'>;

export function CheckboxField({ value, onChange, ...props }: CheckboxFieldProps) {
  return (
    <Checkbox
      {...props}
      checked={value}
      onChange={(event) => onChange(event.currentTarget.checked)}
    />
  );
}
