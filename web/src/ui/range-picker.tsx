import { Group, NativeSelect, TextInput } from '@mantine/core';
import { IconCalendar, IconWorld } from '@tabler/icons-react';
import { useState } from 'react';
import { parseDay, rangeLabels } from '../lib/range.ts';
import { viewerTimeZone } from '../lib/time.ts';
import { useUrlState } from '../lib/url-state.ts';
import type { ChosenRange } from '../lib/use-range.ts';
import { optionsOf } from './filters.tsx';

function DayInput({
  label,
  day,
  onChange,
}: {
  label: string;
  day: string;
  onChange: (day: string) => void;
}) {
  const [draft, setDraft] = useState<string>();
  return (
    <TextInput
      type="date"
      aria-label={label}
      min="2000-01-01"
      max="2999-12-31"
      value={draft ?? day}
      onChange={({ currentTarget: { value } }) => {
        setDraft(value);
        if (parseDay(value)) onChange(value);
      }}
      onBlur={() => setDraft(undefined)}
    />
  );
}

export function RangePicker({ range }: { range: ChosenRange }) {
  const [, update] = useUrlState();

  function choose(name: string): void {
    const isCustom = name === 'custom';
    update({
      range: name,
      from: isCustom ? range.firstDay : undefined,
      to: isCustom ? range.lastDay : undefined,
    });
  }

  return (
    <Group gap="xs">
      <NativeSelect
        aria-label="Range"
        leftSection={<IconCalendar size={15} aria-hidden />}
        leftSectionPointerEvents="none"
        data={optionsOf(rangeLabels)}
        value={range.name}
        onChange={(event) => choose(event.currentTarget.value)}
      />
      {range.name === 'custom' && (
        <>
          <DayInput label="First day" day={range.firstDay} onChange={(from) => update({ from })} />
          <DayInput label="Last day" day={range.lastDay} onChange={(to) => update({ to })} />
        </>
      )}
    </Group>
  );
}

export function TimeZonePicker({ range }: { range: ChosenRange }) {
  const [, update] = useUrlState();
  const { timeZone } = range.query;
  const zones = new Set([viewerTimeZone, 'UTC', ...Intl.supportedValuesOf('timeZone'), timeZone]);
  return (
    <NativeSelect
      aria-label="Time zone"
      w={190}
      leftSection={<IconWorld size={15} aria-hidden />}
      leftSectionPointerEvents="none"
      data={[...zones]}
      value={timeZone}
      onChange={(event) => update({ tz: event.currentTarget.value })}
    />
  );
}
