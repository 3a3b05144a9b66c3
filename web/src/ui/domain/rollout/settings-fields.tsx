import { Anchor, Checkbox, Group, NumberInput, SimpleGrid, TextInput } from '@mantine/core';
import { IconChevronDown, IconChevronRight } from '@tabler/icons-react';
import { useState } from 'react';
import type { FieldError } from '../../../api/client.ts';
import { type Draft, type NumberSetting, numberSettings, type Settings } from './settings.ts';

interface SettingsFieldsProps {
  draft: Draft;
  onChange: (changes: Partial<Draft>) => void;
  /** What the latest preview used, which an empty field shows as its placeholder. */
  inForce: Settings | undefined;
  refusals: FieldError[];
}

function AdvancedFields({ draft, onChange, inForce, refusals }: SettingsFieldsProps) {
  const refused = new Set(refusals.map(({ field }) => field.split('.')[1]));

  const [canary, ...others] = (Object.keys(numberSettings) as NumberSetting[]).map((name) => {
    const { label, hint, unit, rule } = numberSettings[name];
    return (
      <NumberInput
        key={name}
        label={label}
        description={hint}
        hideControls
        allowNegative={false}
        decimalScale={unit > 1 ? 2 : 0}
        placeholder={inForce && String(Number((inForce[name] / unit).toFixed(2)))}
        value={draft[name]}
        error={refused.has(name) && rule}
        onChange={(value) => onChange({ [name]: value })}
      />
    );
  });

  return (
    <SimpleGrid cols={{ base: 1, xs: 2, sm: 3 }} spacing="sm">
      {canary}
      <TextInput
        label="Waves, in %"
        description="Running totals that end with 100."
        maxLength={120}
        placeholder={inForce?.waves.join(', ')}
        value={draft.waves}
        error={refused.has('waves') && 'Use up to 20 rising percentages that end with 100.'}
        onChange={({ currentTarget }) => onChange({ waves: currentTarget.value })}
      />
      {others}
    </SimpleGrid>
  );
}

export function SettingsFields(props: SettingsFieldsProps) {
  const [isOpen, setIsOpen] = useState(false);
  const Chevron = isOpen ? IconChevronDown : IconChevronRight;
  return (
    <>
      <Group justify="space-between">
        <Checkbox
          label="Wait for approval before each wave"
          checked={props.draft.needsApproval}
          onChange={({ currentTarget }) => props.onChange({ needsApproval: currentTarget.checked })}
        />
        <Anchor
          component="button"
          type="button"
          size="sm"
          aria-expanded={isOpen}
          onClick={() => setIsOpen(!isOpen)}
        >
          <Group component="span" gap={2}>
            <Chevron size={14} aria-hidden />
            Advanced settings
          </Group>
        </Anchor>
      </Group>
      {isOpen && <AdvancedFields {...props} />}
    </>
  );
}
