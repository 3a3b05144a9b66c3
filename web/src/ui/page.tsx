import { Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { Link, type LinkProps } from '@tanstack/react-router';
import type { ReactNode } from 'react';

interface PageProps {
  title: string;
  description?: ReactNode;
  parent?: { label: string; to: LinkProps['to'] };
  badges?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, description, parent, badges, actions, children }: PageProps) {
  useDocumentTitle(`${title} · Sublet`);
  return (
    <Stack gap="md">
      <Group justify="space-between" align="flex-end" mb={4}>
        <Stack gap={2} miw={0}>
          {parent && (
            <Text component="div" size="sm">
              <Link to={parent.to} activeOptions={{ exact: true }}>
                {parent.label}
              </Link>
            </Text>
          )}
          <Group gap="xs">
            <Title order={1} style={{ overflowWrap: 'anywhere' }}>
              {title}
            </Title>
            {badges}
          </Group>
          {description && (
            <Text size="sm" c="dimmed">
              {description}
            </Text>
          )}
        </Stack>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}
