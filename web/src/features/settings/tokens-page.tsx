import { NativeSelect, TextInput } from '@mantine/core';
import { DAY_MS } from '@sublet/schemas/durations';
import { IconKey, IconPlus } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { useNow } from '../../lib/use-now.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { type Closable, ConfirmButton, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { RelativeTime } from '../../ui/figures.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import { useForm } from '../../ui/use-form.ts';
import { SecretDialog } from '../../ui/secret-dialog.tsx';
import { roleAndTenant, RoleFields, RoleName } from './role-fields.tsx';

type Token = Schemas['ApiToken'];

const lifetimes = [
  { value: '30', label: 'In 30 days' },
  { value: '90', label: 'In 90 days' },
  { value: '365', label: 'In a year' },
  { value: '', label: 'Never' },
];

function expiryAfter(days: string): string | null {
  return days ? new Date(Date.now() + Number(days) * DAY_MS).toISOString() : null;
}

function NewTokenDialog({ onClose }: Closable) {
  const { role, tenant } = useSession();
  const form = useForm({
    initial: { name: '', role, tenant: tenant?.id ?? '', days: '90' },
    submit({ name, days, ...access }) {
      return unwrap(
        api.POST('/tokens', {
          body: { name, expiresAt: expiryAfter(days), ...roleAndTenant(access) },
        }),
      );
    },
  });

  if (form.result) {
    return (
      <SecretDialog
        title={`Token for ${form.result.name}`}
        label="token"
        secret={form.result.token}
        onClose={onClose}
      >
        Copy it now. Sublet keeps only its hash.
      </SecretDialog>
    );
  }
  return (
    <FormDialog title="New API token" submitLabel="Create token" form={form} onClose={onClose}>
      <TextInput
        label="Name"
        description="What will use it."
        data-autofocus
        {...form.field('name')}
      />
      <RoleFields role={form.field('role')} tenant={form.field('tenant')} />
      <NativeSelect label="Expires" data={lifetimes} {...form.field('days')} />
    </FormDialog>
  );
}

function RevokeButton({ token }: { token: Token }) {
  async function revoke(): Promise<string> {
    await unwrap(api.DELETE('/tokens/{id}', { params: { path: { id: token.id } } }));
    return `Revoked ${token.name}.`;
  }

  return (
    <ConfirmButton
      label="Revoke"
      size="compact-xs"
      title={`Revoke ${token.name}?`}
      confirmLabel="Revoke token"
      action={revoke}
    >
      Anything that uses this token is refused from now on. This cannot be undone.
    </ConfirmButton>
  );
}

function Expiry({ at }: { at: string | null }) {
  const nowMs = useNow();
  const hasExpired = at !== null && Date.parse(at) <= nowMs;
  return hasExpired ? <Status tone="warn">Expired</Status> : <RelativeTime at={at} />;
}

export default function TokensPage() {
  const { may } = useSession();
  const tokens = usePagedList('/tokens', {});
  const columns: Column<Token>[] = [
    { header: 'Name', cell: ({ name }) => name },
    {
      header: 'Owner',
      secondary: true,
      hidden: !may('users.manage'),
      cell: ({ user }) => user.email,
    },
    {
      header: 'Role',
      secondary: true,
      cell: ({ role, tenant }) => <RoleName role={role} tenant={tenant} />,
    },
    {
      header: 'Last used',
      secondary: true,
      cell: (token) => <RelativeTime at={token.lastUsedAt} />,
    },
    { header: 'Expires', cell: (token) => <Expiry at={token.expiresAt} /> },
    { header: 'Actions', kind: 'actions', cell: (token) => <RevokeButton token={token} /> },
  ];

  return (
    <Page
      title="API tokens"
      description={
        <>
          A script sends a token with each call to the <Link to="/reference">API</Link>. It can
          never do more than its owner.
        </>
      }
      actions={
        <DialogButton
          variant="filled"
          leftSection={<IconPlus size={16} />}
          dialog={(close) => <NewTokenDialog onClose={close} />}
        >
          New token
        </DialogButton>
      }
    >
      <Panel flush>
        <DataTable
          label="API tokens"
          source={tokens}
          columns={columns}
          rowKey={({ id }) => id}
          empty={
            <Empty icon={IconKey} title="No tokens yet">
              Make one for each script, so that you can revoke them separately.
            </Empty>
          }
        />
      </Panel>
    </Page>
  );
}
