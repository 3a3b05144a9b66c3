import { TextInput } from '@mantine/core';
import { suggestId } from '../lib/format.ts';
import type { Field } from './use-form.ts';

export const ID_HINT = 'Letters, digits, hyphens and underscores. It cannot be changed later.';

/** While it is empty, it shows the id that `suggestId` makes of the name. */
export function IdField({ forName, ...field }: Field<string> & { forName: string }) {
  return <TextInput label="Id" description={ID_HINT} placeholder={suggestId(forName)} {...field} />;
}
