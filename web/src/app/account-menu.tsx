import {
  Menu,
  Text,
  UnstyledButton,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { IconLogout, IconMoon, IconSelector, IconSun } from '@tabler/icons-react';
import { useMutation, useQueryClient } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { api, unwrap } from '../api/client.ts';
import { switchSession, useSession } from '../api/session.ts';
import { roles } from '../lib/roles.ts';
import { toastFailure } from '../ui/toast.ts';
import classes from './shell.module.css';

export function AccountMenu() {
  const { user, role, tenant } = useSession();
  const client = useQueryClient();
  const navigate = useNavigate();
  const { toggleColorScheme } = useMantineColorScheme();
  const isDark = useComputedColorScheme() === 'dark';

  const signOut = useMutation({
    mutationFn: () => unwrap(api.DELETE('/session')),
    onError: toastFailure,
    async onSuccess() {
      switchSession(client, null);
      await navigate({ to: '/sign-in' });
    },
  });

  return (
    <Menu
      position="top"
      width="target"
      shadow="md"
      withinPortal={false}
      withInitialFocusPlaceholder={false}
    >
      <Menu.Target>
        <UnstyledButton className={classes.account} aria-description="Account menu">
          <div>
            <Text size="sm" fw={500} truncate>
              {user.name ?? user.email}
            </Text>
            <Text size="xs" c="dimmed" truncate>
              {tenant?.name ?? roles[role].label}
            </Text>
          </div>
          <IconSelector size={15} aria-hidden />
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item
          leftSection={isDark ? <IconSun size={15} /> : <IconMoon size={15} />}
          onClick={toggleColorScheme}
        >
          {isDark ? 'Light theme' : 'Dark theme'}
        </Menu.Item>
        <Menu.Item leftSection={<IconLogout size={15} />} onClick={() => signOut.mutate()}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
