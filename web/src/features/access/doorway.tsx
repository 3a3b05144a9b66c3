import { Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useOutage } from '../../api/outage.ts';
import { Brand } from '../../ui/brand.tsx';
import { OutageNotice } from '../../ui/outage-notice.tsx';
import { Panel } from '../../ui/panel.tsx';

interface DoorwayProps {
  title: string;
  footer?: ReactNode;
  children: ReactNode;
}

/** The frame of the pages that come before a session. */
export function Doorway({ title, footer, children }: DoorwayProps) {
  useDocumentTitle(`${title} · Sublet`);
  const outage = useOutage();
  return (
    <Stack component="main" maw={420} mx="auto" px="md" pt="16vh" pb="xl" gap="lg">
      <Brand />
      <OutageNotice outage={outage} />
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
