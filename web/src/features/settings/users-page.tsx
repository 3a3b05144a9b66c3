import { IconPlus, IconUsers } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { Muted, RelativeTime } from '../../ui/figures.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import { RoleName } from './role-fields.tsx';
import { nameSignInMethods } from './sign-in-methods.ts';
import {
  ChangeRoleDialog,
  InviteAgainDialog,
  InviteDialog,
  RemoveUserDialog,
  UnlinkIdentityDialog,
} from './user-dialogs.tsx';

type User = Schemas['User'];

const states = {
  active: <Status tone="good">Active</Status>,
  invited: <Status tone="calm">Invited</Status>,
  invitation_expired: <Status tone="warn">Invitation expired</Status>,
};

function UserActions({ user }: { user: User }) {
  const isSelf = useSession().user.id === user.id;
  return (
    <>
      {user.state !== 'active' && (
        <DialogButton
          size="compact-xs"
          dialog={(close) => <InviteAgainDialog user={user} onClose={close} />}
        >
          New link
        </DialogButton>
      )}
      {user.signsInWith.includes('single_sign_on') && (
        <DialogButton
          size="compact-xs"
          disabledBecause={
            isSelf && !user.signsInWith.includes('password') && 'It is your only way to sign in.'
          }
          dialog={(close) => <UnlinkIdentityDialog user={user} onClose={close} />}
        >
          Unlink
        </DialogButton>
      )}
      <DialogButton
        size="compact-xs"
        disabledBecause={isSelf && 'Ask another manufacturer to change your role.'}
        dialog={(close) => <ChangeRoleDialog user={user} onClose={close} />}
      >
        Change role
      </DialogButton>
      <DialogButton
        size="compact-xs"
        disabledBecause={isSelf && 'Ask another manufacturer to remove you.'}
        dialog={(close) => <RemoveUserDialog user={user} onClose={close} />}
      >
        Remove
      </DialogButton>
    </>
  );
}

const columns: Column<User>[] = [
  { header: 'Email', cell: ({ email }) => email },
  { header: 'Name', secondary: true, cell: ({ name }) => name ?? <Muted /> },
  { header: 'Role', cell: ({ role, tenant }) => <RoleName role={role} tenant={tenant} /> },
  { header: 'State', cell: ({ state }) => states[state] },
  {
    header: 'Signs in with',
    secondary: true,
    cell: (user) => nameSignInMethods(user.signsInWith) ?? <Muted />,
  },
  {
    header: 'Last sign-in',
    secondary: true,
    cell: (user) => <RelativeTime at={user.lastSignedInAt} />,
  },
  { header: 'Actions', kind: 'actions', cell: (user) => <UserActions user={user} /> },
];

export default function UsersPage() {
  const users = usePagedList('/users', {});
  return (
    <Page
      title="Users"
      description="Your staff and your tenants' people, and invitations not yet accepted."
      actions={
        <DialogButton
          variant="filled"
          leftSection={<IconPlus size={16} />}
          dialog={(close) => <InviteDialog onClose={close} />}
        >
          Invite user
        </DialogButton>
      }
    >
      <Panel flush>
        <DataTable
          label="Users"
          source={users}
          columns={columns}
          rowKey={({ id }) => id}
          empty={<Empty icon={IconUsers} title="No users on this page" />}
        />
      </Panel>
    </Page>
  );
}
