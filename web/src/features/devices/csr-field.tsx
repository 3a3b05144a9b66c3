import { Textarea } from '@mantine/core';
import type { Field } from '../../ui/use-form.ts';

export function CsrField(field: Field<string>) {
  return (
    <Textarea
      label="Certificate request"
      description="Optional: paste one if the device made its own P-256 key. Otherwise Sublet makes a key."
      placeholder="-----BEGIN CERTIFICATE REQUEST-----"
      rows={2}
      spellCheck={false}
      {...field}
    />
  );
}
