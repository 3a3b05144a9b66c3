import { ActionIcon, Group, Stack, Text } from '@mantine/core';
import { IconPlus, IconX } from '@tabler/icons-react';
import { ActionButton } from '../../ui/buttons.tsx';
import { DecimalInput } from './decimal-input.tsx';
import { type BandDraft, emptyBand } from './draft.ts';
import classes from './plans.module.css';

const MAX_BANDS = 20;

interface BandsEditorProps {
  bands: BandDraft[];
  unit: string;
  currency: string;
  /** Takes a path within the price, such as `bands.1.upTo`. */
  errorAt: (path: string) => string | undefined;
  onChange: (bands: BandDraft[]) => void;
}

export function BandsEditor({ bands, unit, currency, errorAt, onChange }: BandsEditorProps) {
  function row(band: BandDraft, position: number) {
    const name = `Band ${position + 1}`;
    const field = (key: keyof BandDraft, label: string) => ({
      'aria-label': `${name} ${label}`,
      value: band[key],
      error: errorAt(`bands.${position}.${key}`),
      onChange: (typed: string) => onChange(bands.with(position, { ...band, [key]: typed })),
    });
    const endless = position === bands.length - 1 && { value: 'No end', readOnly: true };

    return (
      <div key={position} className={classes.band}>
        <DecimalInput
          {...field('upTo', 'up to')}
          {...endless}
          variant={endless ? 'unstyled' : undefined}
          pr={endless ? 12 : undefined}
        />
        <DecimalInput {...field('unitPrice', 'price')} />
        <DecimalInput {...field('flatFee', 'flat fee')} placeholder="None" />
        {bands.length > 1 && (
          <ActionIcon
            variant="default"
            size={36}
            aria-label={`Remove band ${position + 1}`}
            onClick={() => onChange(bands.toSpliced(position, 1))}
          >
            <IconX size={15} aria-hidden />
          </ActionIcon>
        )}
      </div>
    );
  }

  return (
    <Stack gap={6} className={classes.bands}>
      <Text component="div" size="xs" c="dimmed" fw={500} className={classes.band} aria-hidden>
        <span>Up to and including ({unit}s)</span>
        <span>Price ({currency})</span>
        <span>Flat fee ({currency})</span>
      </Text>
      {bands.map(row)}
      <Group>
        <ActionButton
          size="xs"
          leftSection={<IconPlus size={14} />}
          disabledBecause={bands.length >= MAX_BANDS && `A price has at most ${MAX_BANDS} bands.`}
          onClick={() => onChange([...bands, emptyBand])}
        >
          Add band
        </ActionButton>
      </Group>
    </Stack>
  );
}
