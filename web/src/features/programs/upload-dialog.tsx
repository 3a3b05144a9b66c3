import { SimpleGrid, TextInput } from '@mantine/core';
import { api, unwrap } from '../../api/client.ts';
import { formatBytes } from '../../lib/format.ts';
import { AmountInput } from '../../ui/amount-input.tsx';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { FileField } from '../../ui/file-field.tsx';
import { toast } from '../../ui/toast.ts';
import { bytesOf, type Typed } from '../../ui/typed-values.ts';
import { refuseField, useForm } from '../../ui/use-form.ts';
import { nameOf, type Program } from './words.ts';

interface Values {
  module: File | null;
  label: string;
  child: string;
  copies: Typed;
  stackBytes: Typed;
  memoryBytes: Typed;
}

/** The API's limit. A larger file is not worth sending. */
const MAX_MODULE_BYTES = 2 * 1024 * 1024;

function sizeOf(typed: Typed): number | undefined {
  return typed === '' ? undefined : Number(typed);
}

async function upload(task: string, values: Values) {
  const { module, label, child, copies, stackBytes, memoryBytes } = values;
  if (!module) throw refuseField('module', 'Choose the .wasm file that your compiler wrote.');
  if (module.size > MAX_MODULE_BYTES) {
    const limit = formatBytes(MAX_MODULE_BYTES);
    throw refuseField('module', `The file is over the limit of ${limit}. Link with --strip-all.`);
  }
  const bytes = await bytesOf('module', module);

  const query = {
    label,
    stackBytes: sizeOf(stackBytes),
    memoryBytes: sizeOf(memoryBytes),
    child,
    copies: sizeOf(copies),
  };
  return unwrap(
    api.POST('/tasks/{id}/programs', {
      params: { path: { id: task }, query },
      headers: { 'Content-Type': 'application/wasm' },
      body: module.name,
      bodySerializer: () => bytes,
    }),
  );
}

interface UploadProps extends Closable {
  task: string;
  /** A new version most likely needs what this one did. */
  current: Program | null | undefined;
}

export function UploadDialog({ task, current, onClose }: UploadProps) {
  const initial: Values = {
    module: null,
    label: '',
    child: '',
    copies: '',
    stackBytes: current?.stackBytes ?? '',
    memoryBytes: current?.memoryBytes ?? '',
  };
  const form = useForm({
    initial,
    submit: (values) => upload(task, values),
    onDone(program) {
      toast(`Uploaded ${nameOf(program)}. It is waiting for approval.`);
      onClose();
    },
  });

  return (
    <FormDialog
      title={`Upload a program for ${task}`}
      submitLabel="Upload"
      form={form}
      onClose={onClose}
    >
      <FileField label="WebAssembly module" extension=".wasm" {...form.field('module')} />
      <TextInput
        label="Label"
        description="Optional. A version, say."
        maxLength={100}
        {...form.field('label')}
      />
      <SimpleGrid cols={2} spacing="xs">
        <AmountInput
          label="Stack (bytes)"
          description="For nested calls."
          placeholder="4096"

          {...form.field('stackBytes')}
        />
        <AmountInput
          label="Memory (bytes)"
          description="For data and heap."
          placeholder="From the module"

          {...form.field('memoryBytes')}
        />
        <TextInput
          label="Child name"
          description="Only if the task starts it as a child."
          maxLength={32}
          {...form.field('child')}
        />
        <AmountInput
          label="Copies"
          description="Of a child, that can run at once."
          placeholder="1"

          {...form.field('copies')}
        />
      </SimpleGrid>
    </FormDialog>
  );
}
