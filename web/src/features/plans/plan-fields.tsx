import { Checkbox } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import type { Field } from '../../ui/use-form.ts';

export function visibilityOf({ offered, currency }: Schemas['Plan']): string {
  return offered ? `Every tenant in ${currency}` : 'Only its own tenants';
}

export function OfferedField({ value, onChange, ...field }: Field<boolean>) {
  return (
    <Checkbox
      label="Offer to every tenant in its currency"
      description="They can see its prices and compare their bill with it. Otherwise only its own tenants can."
      radius={4}
      checked={value}
      onChange={(event) => onChange(event.currentTarget.checked)}
      {...field}
    />
  );
}
