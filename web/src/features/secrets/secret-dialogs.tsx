import { NativeSelect, Radio, Stack, Text, Textarea, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';
import { CodeBlock } from '../../ui/code-block.tsx';
import { type Closable, Confirm, Dialog, FormDialog } from '../../ui/dialogs.tsx';
import { toast } from '../../ui/toast.ts';
import { type Field, refuseField, useForm } from '../../ui/use-form.ts';
import { type Secret, USES } from './words.ts';

type TaskProps = Closable & { task: Schemas['Task'] };

const ENCODINGS = [
  { value: 'text', label: 'Text' },
  { value: 'hex', label: 'Hex' },
  { value: 'base64', label: 'Base64' },
];

/** Spelling checkers and form histories would keep a copy. */
const UNRECORDED = {
  autoComplete: 'off',
  autoCapitalize: 'off',
  autoCorrect: 'off',
  spellCheck: false,
};

interface Draft {
  name: string;
  use: Secret['use'];
  value: string;
  encoding: 'text' | 'hex' | 'base64';
}

function bodyOf({ use, value, encoding }: Draft) {
  if (use !== 'sign') return { use, value, encoding };
  return { use, value: value.trim() === '' ? undefined : value, encoding: 'text' as const };
}

function UseChoice({ onChange, ...field }: Field<Secret['use']>) {
  return (
    <Radio.Group label="Use" {...field} onChange={(use: string) => onChange(use as Secret['use'])}>
      <Stack gap="xs" my="xs">
        {Object.entries(USES).map(([use, { label, about }]) => (
          <Radio key={use} value={use} label={label} description={about} />
        ))}
      </Stack>
    </Radio.Group>
  );
}

function onDevices({ deviceCount }: Schemas['Task']): string {
  return deviceCount > 0 ? ` on ${plural(deviceCount, 'device')}` : '';
}

type SetProps = TaskProps & { replaces?: Secret; takenNames?: string[] };

export function SetSecretDialog({ task, replaces, takenNames = [], onClose }: SetProps) {
  const initial: Draft = {
    name: replaces?.name ?? '',
    use: replaces?.use ?? 'read',
    value: '',
    encoding: 'text',
  };
  const form = useForm({
    initial,
    async submit(draft) {
      const { name } = draft;
      // It becomes part of the path, where an empty name or dots would mean another route.
      if (/^\.*$/.test(name)) throw refuseField('name', 'give it a name');
      if (takenNames.includes(name)) {
        throw refuseField('name', 'is taken; replace that one instead');
      }
      const params = { path: { id: task.id, name } };
      await unwrap(api.PUT('/tasks/{id}/secrets/{name}', { params, body: bodyOf(draft) }));
      toast(`Saved ${name}.`);
    },
    onDone: onClose,
  });
  const isSigningKey = form.values.use === 'sign';

  return (
    <FormDialog
      title={
        replaces ? `Replace ${replaces.name}${onDevices(task)}?` : `Add a secret to ${task.id}`
      }
      submitLabel={replaces ? 'Replace secret' : 'Add secret'}
      form={form}
      onClose={onClose}
    >
      {!replaces && (
        <TextInput
          label="Name"
          description="As the program spells it: lower-case letters, digits, - and _."
          maxLength={32}
          data-autofocus
          {...UNRECORDED}
          {...form.field('name')}
        />
      )}
      <UseChoice {...form.field('use')} />
      <Textarea
        label={isSigningKey ? 'Private key' : 'Secret'}
        description={
          isSigningKey
            ? 'In PEM form. Leave it empty to have a new key made.'
            : 'It cannot be shown again. As text, every space and line break counts.'
        }
        rows={3}
        styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
        data-autofocus={replaces ? true : undefined}
        {...UNRECORDED}
        {...form.field('value')}
      />
      {!isSigningKey && (
        <NativeSelect label="Written as" data={ENCODINGS} {...form.field('encoding')} />
      )}
    </FormDialog>
  );
}

export function DeleteSecretDialog({ task, name, onClose }: TaskProps & { name: string }) {
  async function remove(): Promise<string> {
    const params = { path: { id: task.id, name } };
    await unwrap(api.DELETE('/tasks/{id}/secrets/{name}', { params }));
    return `Deleted ${name}.`;
  }

  return (
    <Confirm
      title={`Delete ${name}${onDevices(task)}?`}
      confirmLabel="Delete secret"
      action={remove}
      onClose={onClose}
    >
      The program of {task.id} will no longer find it. It cannot be brought back.
    </Confirm>
  );
}

export function PublicKeyDialog({ name, pem, onClose }: Closable & { name: string; pem: string }) {
  return (
    <Dialog title={`Public key of ${name}`} onClose={onClose} wide>
      <Stack gap="sm">
        <Text size="sm">It checks the program's signatures, and is safe to share.</Text>
        <CodeBlock label="public key">{pem}</CodeBlock>
      </Stack>
    </Dialog>
  );
}
