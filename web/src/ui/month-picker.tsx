import { Group, NativeSelect } from '@mantine/core';
import { IconCalendar, IconChevronLeft, IconChevronRight } from '@tabler/icons-react';
import { addMonths, formatMonth, thisMonth } from '../lib/months.ts';
import { ActionButton } from './buttons.tsx';

const MONTHS_LISTED = 24;
const FIRST_MONTH = '2000-01';

interface MonthPickerProps {
  value: string;
  onChange: (month: string) => void;
  /** The last month on offer. By default the running one. */
  latest?: string;
  label?: string;
}

/** Lists the recent months. The arrows reach older ones. */
export function MonthPicker(props: MonthPickerProps) {
  const { value, onChange, latest = thisMonth(), label = 'Month' } = props;
  const recent = Array.from({ length: MONTHS_LISTED }, (_, back) => addMonths(latest, -back));
  const months = [...new Set([...recent, value])].sort().reverse();

  return (
    <Group gap={4} wrap="nowrap">
      <ActionButton
        px={8}
        aria-label="Earlier month"
        disabledBecause={value <= FIRST_MONTH && 'There is no earlier month.'}
        onClick={() => onChange(addMonths(value, -1))}
      >
        <IconChevronLeft size={16} aria-hidden />
      </ActionButton>
      <NativeSelect
        aria-label={label}
        leftSection={<IconCalendar size={15} aria-hidden />}
        leftSectionPointerEvents="none"
        data={months.map((month) => ({ value: month, label: formatMonth(month) }))}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value)}
      />
      <ActionButton
        px={8}
        aria-label="Later month"
        disabledBecause={value >= latest && `${formatMonth(latest)} is the latest month here.`}
        onClick={() => onChange(addMonths(value, 1))}
      >
        <IconChevronRight size={16} aria-hidden />
      </ActionButton>
    </Group>
  );
}
