import { NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { suggestId } from '../../lib/format.ts';
import { AmountInput } from '../../ui/amount-input.tsx';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { PreviewedDialog, useChangePreview } from '../../ui/domain/previewed-dialog.tsx';
import { optionsOf } from '../../ui/filters.tsx';
import { IdField } from '../../ui/id-field.tsx';
import { Notice } from '../../ui/status.tsx';
import { toast } from '../../ui/toast.ts';
import type { Typed } from '../../ui/typed-values.ts';
import { type Field, useForm } from '../../ui/use-form.ts';

type Tier = Schemas['Tier'];

export const kindLabels: Record<Tier['kind'], string> = {
  shared: 'Shared',
  spot: 'Spot',
  deadline: 'Deadline',
};

const kindHints: Record<Tier['kind'], string> = {
  shared: 'Divides the CPU with other shared tiers by weight.',
  spot: 'Runs only when no other task wants to.',
  deadline: 'Gets a budget in every period, ahead of all others.',
};

type Values = Pick<Tier, 'name' | 'kind'> &
  Record<'weight' | 'sliceMs' | 'budgetMs' | 'periodMs', Typed>;

function valuesOf(tier?: Tier): Values {
  return {
    name: tier?.name ?? '',
    kind: tier?.kind ?? 'shared',
    weight: tier?.weight ?? 1,
    sliceMs: tier?.sliceMs ?? 2000,
    budgetMs: tier?.budgetMs ?? 100,
    periodMs: tier?.periodMs ?? 1000,
  };
}

function bodyOf({ name, kind, weight, sliceMs, budgetMs, periodMs }: Values) {
  const hasDeadline = kind === 'deadline';
  return {
    name,
    kind,
    // A deadline tier's form has no weight, so there is nowhere to correct an empty one.
    weight: hasDeadline ? 1 : Number(weight),
    sliceMs: Number(sliceMs),
    budgetMs: hasDeadline ? Number(budgetMs) : null,
    periodMs: hasDeadline ? Number(periodMs) : null,
  };
}

type FieldOf = <Name extends keyof Values>(name: Name) => Field<Values[Name]>;

function SchedulingFields({ field }: { field: FieldOf }) {
  const kind = field('kind');
  return (
    <>
      <NativeSelect
        label="Kind"
        description={kindHints[kind.value]}
        data={optionsOf(kindLabels)}
        {...kind}
      />
      <SimpleGrid cols={kind.value === 'deadline' ? 3 : 2} spacing="xs">
        {kind.value === 'deadline' ? (
          <>
            <AmountInput label="Budget (ms)" {...field('budgetMs')} />
            <AmountInput label="Period (ms)" {...field('periodMs')} />
          </>
        ) : (
          <AmountInput label="Weight" {...field('weight')} />
        )}
        <AmountInput label="Slice (ms)" description="At most 2,000." {...field('sliceMs')} />
      </SimpleGrid>
    </>
  );
}

export function NewTierDialog({ onClose }: Closable) {
  const form = useForm({
    initial: { id: '', ...valuesOf() },
    submit({ id, ...values }) {
      const body = { id: id || suggestId(values.name), ...bodyOf(values) };
      return unwrap(api.POST('/tiers', { body }));
    },
    onDone(tier) {
      toast(`Added ${tier.name}.`);
      onClose();
    },
  });

  return (
    <FormDialog title="New tier" submitLabel="Add tier" form={form} onClose={onClose}>
      <TextInput label="Name" data-autofocus {...form.field('name')} />
      <IdField forName={form.values.name} {...form.field('id')} />
      <SchedulingFields field={form.field as FieldOf} />
      <Notice tone="calm">
        A task in a new tier cannot be placed until its tenant's plan has a price for the tier.
      </Notice>
    </FormDialog>
  );
}

export function EditTierDialog({ tier, onClose }: Closable & { tier: Tier }) {
  const params = { path: { id: tier.id } };
  const form = useForm({
    initial: valuesOf(tier),
    submit: (values) => unwrap(api.PUT('/tiers/{id}', { params, body: bodyOf(values) })),
    onDone({ name }) {
      toast(`Saved ${name}.`);
      onClose();
    },
  });
  const preview = useChangePreview(`tier/${tier.id}`, bodyOf(form.values), (body) =>
    unwrap(api.POST('/tiers/{id}/preview', { params, body })),
  );
  const field: FieldOf = (name) => preview.checked(form.field(name));

  return (
    <PreviewedDialog title={`Edit ${tier.name}`} form={form} preview={preview} onClose={onClose}>
      <TextInput label="Name" data-autofocus {...field('name')} />
      <SchedulingFields field={field} />
    </PreviewedDialog>
  );
}
