import { Text, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import type { Role } from '../../lib/roles.ts';
import { type Closable, Confirm, FormDialog } from '../../ui/dialogs.tsx';
import { Time } from '../../ui/figures.tsx';
import { toast } from '../../ui/toast.ts';
import { useForm } from '../../ui/use-form.ts';
import { SecretDialog } from '../../ui/secret-dialog.tsx';
import { roleAndTenant, RoleFields } from './role-fields.tsx';

type UserDialogProps = Closable & { user: Schemas['User'] };

const blankInvitation: { email: string; role: Role; tenant: string } = {
  email: '',
  role: 'viewer',
  tenant: '',
};

function InvitationLink({ invitation, onClose }: Closable & { invitation: Schemas['Invitation'] }) {
  return (
    <SecretDialog
      title={`Invitation for ${invitation.user.email}`}
      label="invitation link"
      secret={invitation.link}
      onClose={onClose}
    >
      Send them this link yourself. It works once, until <Time at={invitation.expiresAt} />.
    </SecretDialog>
  );
}

export function InviteDialog({ onClose }: Closable) {
  const form = useForm({
    initial: blankInvitation,
    submit: (values) =>
      unwrap(api.POST('/users', { body: { email: values.email, ...roleAndTenant(values) } })),
  });
  if (form.result) return <InvitationLink invitation={form.result} onClose={onClose} />;

  return (
    <FormDialog title="Invite a user" submitLabel="Create invitation" form={form} onClose={onClose}>
      <TextInput label="Email" type="email" data-autofocus {...form.field('email')} />
      <RoleFields role={form.field('role')} tenant={form.field('tenant')} />
    </FormDialog>
  );
}

export function InviteAgainDialog({ user, onClose }: UserDialogProps) {
  const form = useForm({
    initial: {},
    submit: () => unwrap(api.POST('/users/{id}/invitation', { params: { path: { id: user.id } } })),
  });
  if (form.result) return <InvitationLink invitation={form.result} onClose={onClose} />;

  return (
    <FormDialog
      title={`Make a new link for ${user.email}?`}
      submitLabel="Make link"
      form={form}
      onClose={onClose}
    >
      <Text size="sm">Their earlier link stops working.</Text>
    </FormDialog>
  );
}

export function ChangeRoleDialog({ user, onClose }: UserDialogProps) {
  const form = useForm({
    initial: { role: user.role, tenant: user.tenant ?? '' },
    submit: (values) =>
      unwrap(
        api.PATCH('/users/{id}', {
          params: { path: { id: user.id } },
          body: roleAndTenant(values),
        }),
      ),
    onDone() {
      toast(`Changed the role of ${user.email}.`);
      onClose();
    },
  });

  return (
    <FormDialog
      title={`Change the role of ${user.email}`}
      submitLabel="Change role"
      form={form}
      onClose={onClose}
    >
      <RoleFields role={form.field('role')} tenant={form.field('tenant')} />
      <Text size="sm" c="dimmed">
        It applies at once, and also limits their API tokens.
      </Text>
    </FormDialog>
  );
}

export function UnlinkIdentityDialog({ user, onClose }: UserDialogProps) {
  async function unlink(): Promise<string> {
    await unwrap(api.DELETE('/users/{id}/identity', { params: { path: { id: user.id } } }));
    return `Unlinked ${user.email}.`;
  }

  return (
    <Confirm
      title={`Unlink ${user.email} from the identity provider?`}
      confirmLabel="Unlink user"
      action={unlink}
      onClose={onClose}
    >
      They are signed out at once. Their next single sign-on links the account that has this address
      by then. If they have never had a password, make them a new invitation link first.
    </Confirm>
  );
}

export function RemoveUserDialog({ user, onClose }: UserDialogProps) {
  async function remove(): Promise<string> {
    await unwrap(api.DELETE('/users/{id}', { params: { path: { id: user.id } } }));
    return `Removed ${user.email}.`;
  }

  return (
    <Confirm
      title={`Remove ${user.email}?`}
      confirmLabel="Remove user"
      action={remove}
      onClose={onClose}
    >
      They are signed out at once. Their API tokens, and invitation links that they made, stop
      working.
    </Confirm>
  );
}
