import { Button, Group, NativeSelect, SimpleGrid, Text } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { AmountInput } from '../../ui/amount-input.tsx';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { PreviewedDialog, useChangePreview } from '../../ui/domain/previewed-dialog.tsx';
import { optionsOf } from '../../ui/filters.tsx';
import { numberOrNull, type Typed } from '../../ui/typed-values.ts';
import { useForm } from '../../ui/use-form.ts';

export type FleetProps = Pick<Schemas['FleetWithSettings'], 'fleet' | 'settings'>;
type Settings = FleetProps['settings'];

export const policyLabels: Record<Settings['policy'], string> = {
  cooperative: 'Cooperative',
  round_robin: 'Round robin',
};

const policyHints: Record<Settings['policy'], string> = {
  cooperative: 'A turn ends when the task yields, and tiers decide who runs.',
  round_robin: 'Equal turns whatever the tier. A task pays for its whole slice, used or not.',
};

const presets = {
  'Development board': { awakeMa: 48, radioMa: 52, asleepMa: 6 },
  'Bare module': { awakeMa: 48, radioMa: 52, asleepMa: 0.01 },
};

function save(id: string, body: Settings) {
  return unwrap(api.PUT('/fleets/{id}/settings', { params: { path: { id } }, body }));
}

type SchedulingAmount = 'sliceMs' | 'roundsPerWake' | 'sleepMs' | 'reportIntervalMs';
type SchedulingValues = Pick<Settings, 'policy'> & Record<SchedulingAmount, Typed>;

export function SchedulingDialog({ fleet, settings, onClose }: Closable & FleetProps) {
  const bodyOf = (values: SchedulingValues): Settings => ({
    ...settings,
    policy: values.policy,
    sliceMs: Number(values.sliceMs),
    roundsPerWake: Number(values.roundsPerWake),
    sleepMs: Number(values.sleepMs),
    reportIntervalMs: Number(values.reportIntervalMs),
  });
  const initial: SchedulingValues = settings;
  const form = useForm({
    initial,
    submit: (values) => save(fleet.id, bodyOf(values)),
    onDone: onClose,
  });
  const params = { path: { id: fleet.id } };
  const preview = useChangePreview(`fleet/${fleet.id}`, bodyOf(form.values), (body) =>
    unwrap(api.POST('/fleets/{id}/settings/preview', { params, body })),
  );
  const amount = (name: SchedulingAmount) => preview.checked(form.field(name));

  return (
    <PreviewedDialog
      title={`Scheduling of ${fleet.name}`}
      form={form}
      preview={preview}
      onClose={onClose}
    >
      <NativeSelect
        label="Policy"
        description={policyHints[form.values.policy]}
        data={optionsOf(policyLabels)}
        {...form.field('policy')}
      />
      <SimpleGrid cols={{ base: 2, sm: 4 }} spacing="xs">
        <AmountInput label="Slice (ms)" description="Under round robin." {...amount('sliceMs')} />
        <AmountInput label="Rounds per wake" {...amount('roundsPerWake')} />
        <AmountInput label="Sleep (ms)" description="0 stays awake." {...amount('sleepMs')} />
        <AmountInput label="Report interval (ms)" {...amount('reportIntervalMs')} />
      </SimpleGrid>
    </PreviewedDialog>
  );
}

type PowerValues = Record<Exclude<keyof Settings, keyof SchedulingValues>, Typed>;

export function PowerDialog({ fleet, settings, onClose }: Closable & FleetProps) {
  const initial: PowerValues = { ...settings, batteryMah: settings.batteryMah ?? '' };
  const form = useForm({
    initial,
    submit: (values) =>
      save(fleet.id, {
        ...settings,
        awakeMa: Number(values.awakeMa),
        radioMa: Number(values.radioMa),
        asleepMa: Number(values.asleepMa),
        radioMsPerReport: Number(values.radioMsPerReport),
        batteryMah: numberOrNull(values.batteryMah),
        volts: Number(values.volts),
      }),
    onDone: onClose,
  });

  return (
    <FormDialog
      title={`Power profile of ${fleet.name}`}
      submitLabel="Save"
      wide
      form={form}
      onClose={onClose}
    >
      <Group gap="xs">
        <Text size="sm">Start from</Text>
        {Object.entries(presets).map(([name, currents]) => (
          <Button key={name} size="xs" onClick={() => form.set(currents)}>
            {name}
          </Button>
        ))}
      </Group>
      <Text size="xs" c="dimmed">
        Bauduin and Roman (UCLouvain, 2024) measured the board, an ESP32-S3. The bare module has the
        same currents awake and a typical 10 µA asleep. Your own measurements will do better.
      </Text>
      <SimpleGrid cols={{ base: 2, sm: 3 }} spacing="xs">
        <AmountInput label="Awake (mA)" allowDecimal {...form.field('awakeMa')} />
        <AmountInput label="With the radio (mA)" allowDecimal {...form.field('radioMa')} />
        <AmountInput label="Asleep (mA)" allowDecimal {...form.field('asleepMa')} />
        <AmountInput label="Radio per report (ms)" {...form.field('radioMsPerReport')} />
        <AmountInput
          label="Battery (mAh)"
          description="Empty for mains."
          {...form.field('batteryMah')}
        />
        <AmountInput label="Voltage (V)" allowDecimal {...form.field('volts')} />
      </SimpleGrid>
    </FormDialog>
  );
}
