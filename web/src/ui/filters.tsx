import { Checkbox, NativeSelect, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { IconSearch } from '@tabler/icons-react';
import { useState } from 'react';
import { useUrlState } from '../lib/url-state.ts';

const TYPING_PAUSE_MS = 250;

export interface Option {
  value: string;
  label: string;
}

export function optionsOf(labels: Record<string, string>): Option[] {
  return Object.entries(labels).map(([value, label]) => ({ value, label }));
}

/** Each filter here reads and writes one key of the URL. */
interface FilterProps {
  name: string;
  label: string;
}

export function SearchFilter({
  name,
  label,
  width = 240,
}: FilterProps & { width?: number | string }) {
  const [url, update] = useUrlState();
  // What is being typed wins over the URL until the field is left.
  const [draft, setDraft] = useState<string>();
  const commit = useDebouncedCallback(
    (text: string) => update({ [name]: text.trim() }),
    TYPING_PAUSE_MS,
  );

  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      w={width}
      maxLength={64}
      leftSection={<IconSearch size={15} aria-hidden />}
      value={draft ?? url[name] ?? ''}
      onChange={({ currentTarget }) => {
        setDraft(currentTarget.value);
        commit(currentTarget.value);
      }}
      onBlur={() => {
        commit.flush();
        setDraft(undefined);
      }}
    />
  );
}

interface SelectFilterProps extends FilterProps {
  /** The label for no choice, such as "All fleets". */
  any: string;
  options: Option[];
  width?: number;
}

export function SelectFilter({ name, label, any, options, width = 140 }: SelectFilterProps) {
  const [url, update] = useUrlState();
  const value = url[name] ?? '';
  const data = [{ value: '', label: any }, ...options];
  // A filter that is in force always shows, even when it names something unknown.
  if (!data.some((option) => option.value === value)) data.push({ value, label: value });

  return (
    <NativeSelect
      aria-label={label}
      w={width}
      data={data}
      value={value}
      onChange={(event) => update({ [name]: event.currentTarget.value })}
    />
  );
}

export function FlagFilter({ name, label }: FilterProps) {
  const [url, update] = useUrlState();
  return (
    <Checkbox
      label={label}
      mx={6}
      checked={url[name] === 'true'}
      onChange={(event) => update({ [name]: event.currentTarget.checked ? 'true' : undefined })}
    />
  );
}
