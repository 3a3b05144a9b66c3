import { SimpleGrid, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { AmountInput } from '../../ui/amount-input.tsx';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { TenantSelect, TierSelect } from '../../ui/domain/pickers.tsx';
import { PreviewedDialog, useChangePreview } from '../../ui/domain/previewed-dialog.tsx';
import { ID_HINT } from '../../ui/id-field.tsx';
import { toast } from '../../ui/toast.ts';
import type { Typed } from '../../ui/typed-values.ts';
import { type Field, refuseField, useForm } from '../../ui/use-form.ts';

const sizeLabels = { stackBytes: 'Stack', memoryBytes: 'Memory', codeBytes: 'Code' };
type SizeName = keyof typeof sizeLabels;

const MEASURED = { readOnly: true, description: 'Set by its program.' };

type Sizes = Record<SizeName, Typed>;

function typedSizes(task?: Schemas['Task']): Sizes {
  return {
    stackBytes: task?.stackBytes ?? '',
    memoryBytes: task?.memoryBytes ?? '',
    codeBytes: task?.codeBytes ?? '',
  };
}

function sizesOf({ stackBytes, memoryBytes, codeBytes }: Sizes) {
  return {
    stackBytes: Number(stackBytes),
    memoryBytes: Number(memoryBytes),
    codeBytes: Number(codeBytes),
  };
}

interface SizeFieldsProps {
  field: (name: SizeName) => Field<Typed>;
  hasProgram?: boolean;
}

function SizeFields({ field, hasProgram = false }: SizeFieldsProps) {
  return (
    <SimpleGrid cols={3} spacing="xs">
      {(Object.keys(sizeLabels) as SizeName[]).map((name) => (
        <AmountInput
          key={name}
          label={`${sizeLabels[name]} (bytes)`}
          placeholder="0"

          {...field(name)}
          {...(hasProgram && name === 'codeBytes' && MEASURED)}
        />
      ))}
    </SimpleGrid>
  );
}

export function NewTaskDialog({
  tenant = '',
  onClose,
}: Closable & { tenant?: string | undefined }) {
  const form = useForm({
    initial: { id: '', tenant, tier: 'standard', ...typedSizes() },
    submit(values) {
      if (!values.tenant) throw refuseField('tenant', 'choose the tenant that owns this task');
      return unwrap(api.POST('/tasks', { body: { ...values, ...sizesOf(values) } }));
    },
    onDone(task) {
      toast(`Added ${task.id}.`);
      onClose();
    },
  });

  return (
    <FormDialog title="New task" submitLabel="Add task" form={form} onClose={onClose}>
      <TextInput
        label="Id"
        description={`As devices report it. ${ID_HINT}`}
        data-autofocus
        {...form.field('id')}
      />
      <TenantSelect {...form.field('tenant')} />
      <TierSelect {...form.field('tier')} />
      <SizeFields field={form.field} />
    </FormDialog>
  );
}

export function EditTaskDialog({ task, onClose }: Closable & { task: Schemas['Task'] }) {
  const params = { path: { id: task.id } };
  const bodyOf = (values: Sizes & { tier: string }) => ({ tier: values.tier, ...sizesOf(values) });
  const form = useForm({
    initial: { tier: task.tier, ...typedSizes(task) },
    submit: (values) => unwrap(api.PATCH('/tasks/{id}', { params, body: bodyOf(values) })),
    onDone: onClose,
  });
  const preview = useChangePreview(`task/${task.id}`, bodyOf(form.values), (body) =>
    unwrap(api.POST('/tasks/{id}/preview', { params, body })),
  );

  return (
    <PreviewedDialog title={`Edit ${task.id}`} form={form} preview={preview} onClose={onClose}>
      <TierSelect {...preview.checked(form.field('tier'))} />
      <SizeFields
        hasProgram={task.program !== null}
        field={(name) => preview.checked(form.field(name))}
      />
    </PreviewedDialog>
  );
}
