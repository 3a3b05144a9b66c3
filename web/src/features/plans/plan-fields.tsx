import type { Schemas } from '../../api/client.ts';
import { CheckboxField } from '../../ui/checkbox-field.tsx';
import type { Field } from '../../ui/use-form.ts';

export function visibilityOf({ offered, currency }: Schemas['Plan']): string {
  return offered ? `Every tenant in ${currency}` : 'Only its own tenants';
}

export function OfferedField(field: Field<boolean>) {
  return (
    <CheckboxField
      label="Offer to every tenant in its currency"
      description="They can see its prices and compare their bill with it. Otherwise only its own tenants can."

      {...field}
    />
  );
}
