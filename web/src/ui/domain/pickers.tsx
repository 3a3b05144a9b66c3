import { Autocomplete, NativeSelect, TagsInput, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useFleets, useTags, useTenants, useTiers } from '../../api/directory.ts';
import { useApi } from '../../api/queries.ts';
import { viewerTimeZone } from '../../lib/time.ts';
import type { Field } from '../use-form.ts';

const SUGGESTIONS = 8;
const TYPING_PAUSE_MS = 200;

export function TenantSelect(field: Field<string>) {
  const choose = { value: '', label: 'Choose a tenant', disabled: true };
  return <NativeSelect label="Tenant" data={[choose, ...useTenants().options]} {...field} />;
}

export function FleetSelect(props: Field<string> & { description?: string }) {
  return <NativeSelect label="Fleet" data={useFleets().options} {...props} />;
}

export function TierSelect(field: Field<string>) {
  return <NativeSelect label="Tier" data={useTiers().options} {...field} />;
}

export function TagsField({
  description = 'Enter or a comma ends each tag.',
  ...field
}: Field<string[]> & { description?: string }) {
  return (
    <TagsInput
      label="Tags"
      description={description}
      data={useTags()}
      limit={SUGGESTIONS}
      splitChars={[',', ' ']}
      openOnFocus={false}
      {...field}
    />
  );
}

// The server has already matched these, and knows spellings that the text alone does not.
const keepAll = <Options,>({ options }: { options: Options }) => options;

export function TaskPicker(field: Field<string>) {
  const [search] = useDebouncedValue(field.value, TYPING_PAUSE_MS);
  const tasks = useApi('/tasks', { query: { search, limit: SUGGESTIONS } }).data?.items ?? [];
  return (
    <Autocomplete
      label="Task"
      placeholder="Search by id"
      data={tasks.map(({ id }) => id)}
      filter={keepAll}
      openOnFocus={false}
      data-autofocus
      {...field}
    />
  );
}

export function DevicePicker(field: Field<string>) {
  const [search] = useDebouncedValue(field.value, TYPING_PAUSE_MS);
  const devices = useApi('/devices', { query: { search, limit: SUGGESTIONS } }).data?.items ?? [];
  return (
    <Autocomplete
      label="Device"
      placeholder="Search by id, name or tag"
      data={devices.map(({ id }) => id)}
      filter={keepAll}
      openOnFocus={false}
      data-autofocus
      {...field}
    />
  );
}

export function SinceField(field: Field<string>) {
  return (
    <TextInput
      label="Since"
      type="datetime-local"
      max="2999-12-31T23:59"
      description={`Leave empty for now. In ${viewerTimeZone} time.`}
      {...field}
    />
  );
}

export function sinceOf(typed: string): string | undefined {
  return typed ? new Date(typed).toISOString() : undefined;
}
