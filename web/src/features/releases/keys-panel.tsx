import { Code, Textarea, TextInput } from '@mantine/core';
import { IconKey } from '@tabler/icons-react';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { type Closable, ConfirmButton, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { Count, RelativeTime } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import { toast } from '../../ui/toast.ts';
import { refuseField, useForm } from '../../ui/use-form.ts';

type Key = Schemas['ReleaseKey'];

async function addKey(body: { name: string; publicKey: string }) {
  // The API would refuse it too, but it must not even be sent.
  for (const [field, text] of Object.entries(body)) {
    if (/PRIVATE\s+KEY-/i.test(text)) {
      throw refuseField(field, 'This is a private key, so it was not sent. Paste the .pub file.');
    }
  }
  return unwrap(api.POST('/release-keys', { body }));
}

function AddKeyDialog({ onClose }: Closable) {
  const form = useForm({
    initial: { name: '', publicKey: '' },
    submit: addKey,
    onDone({ name }) {
      toast(`Releases signed with ${name} are now taken.`);
      onClose();
    },
  });
  return (
    <FormDialog title="Register a key" submitLabel="Register" wide form={form} onClose={onClose}>
      <TextInput label="Name" placeholder="Build server" data-autofocus {...form.field('name')} />
      <Textarea
        label="Public key"
        description="The content of the .pub file that sublet release keygen wrote."
        placeholder="-----BEGIN PUBLIC KEY-----"
        rows={5}
        spellCheck={false}
        styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
        {...form.field('publicKey')}
      />
    </FormDialog>
  );
}

function RetireButton({ id, name }: Key) {
  async function retire(): Promise<string> {
    await unwrap(api.POST('/release-keys/{id}/retire', { params: { path: { id } } }));
    return `Retired ${name}.`;
  }
  return (
    <ConfirmButton
      label="Retire"
      size="compact-xs"
      title={`Retire ${name}?`}
      confirmLabel="Retire"
      action={retire}
    >
      Nothing more that it signs can be uploaded, and this cannot be undone. Its releases stay.
      Devices that trust only this key first need a release, signed with it, that trusts another.
    </ConfirmButton>
  );
}

export function KeysPanel() {
  const mayChange = useSession().may('releases.trust');
  const keys = useApi('/release-keys', {});

  const columns: Column<Key>[] = [
    { header: 'Name', cell: ({ name }) => name },
    { header: 'Id', secondary: true, cell: ({ id }) => <Code>{id}</Code> },
    {
      header: 'State',
      cell: ({ retiredAt }) =>
        retiredAt ? <Status tone="neutral">Retired</Status> : <Status tone="good">In use</Status>,
    },
    { header: 'Added', secondary: true, cell: ({ addedAt }) => <RelativeTime at={addedAt} /> },
    { header: 'Releases', kind: 'figure', cell: (key) => <Count value={key.releaseCount} /> },
    {
      header: 'Actions',
      kind: 'actions',
      hidden: !mayChange,
      cell: (key) => !key.retiredAt && <RetireButton {...key} />,
    },
  ];

  return (
    <Panel
      title="Signing keys"
      description="Public keys only. An upload must be signed with one that is in use."
      flush
      actions={
        mayChange && (
          <DialogButton size="xs" dialog={(close) => <AddKeyDialog onClose={close} />}>
            Register a key
          </DialogButton>
        )
      }
    >
      <DataTable
        label="Signing keys"
        source={{ ...keys, data: keys.data?.items }}
        columns={columns}
        rowKey={({ id }) => id}
        empty={
          <Empty icon={IconKey} title="No key is registered">
            Until the manufacturer registers one, no release can be uploaded.
          </Empty>
        }
      />
    </Panel>
  );
}
