import { Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Brand } from '../../ui/brand.tsx';
import { Panel } from '../../ui/panel.tsx';

interface DoorwayProps {
  title: string;
  footer?: ReactNode;
  children: ReactNode;
}

/** The frame of the pages that come before a session. */
export function Doorway({ title, footer, children }: DoorwayProps) {
  useDocumentTitle(`${title} · Sublet`);
  return (
    <Stack component="main" maw={420} mx="auto" px="md" pt="16vh" pb="xl" gap="lg">
      <Brand />
      <Panel>
        <Stack p="xs" gap="md">
          <Title order={1}>{title}</Title>
          {children}
        </Stack>
      </Panel>
      {footer && (
        <Text size="xs" c="dimmed">
          {footer}
        </Text>
      )}
    </Stack>
  );
}
