import { NativeSelect } from '@mantine/core';
import type { Field } from './use-form.ts';

const LETTERS = 'A B C D E F G H I J K L M N O P Q R S T U V W X Y Z'.split(' ');
// Intl names these too, but no address is in one.
const NOT_COUNTRIES = ['EU', 'EZ', 'QO', 'UN', 'XA', 'XB', 'ZZ'];

const regions = new Intl.DisplayNames('en', { type: 'region', fallback: 'none' });

// Intl has no list of countries, so it is asked about every code that has not been retired.
const countries = LETTERS.flatMap((first) => LETTERS.map((second) => first + second))
  .filter((code) => new Intl.Locale(`und-${code}`).region === code && !NOT_COUNTRIES.includes(code))
  .map((value) => ({ value, label: regions.of(value) ?? '' }))
  .filter(({ label }) => label !== '')
  .sort((a, b) => a.label.localeCompare(b.label));

/** The value is a two-letter code, or empty. */
export function CountrySelect(field: Field<string>) {
  return (
    <NativeSelect
      label="Country"
      data={[{ value: '', label: 'Not set' }, ...countries]}
      {...field}
    />
  );
}
