import { Button, Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { CodeBlock } from './code-block.tsx';
import { type Closable, Dialog } from './dialogs.tsx';
import { Notice } from './status.tsx';

interface SecretDialogProps extends Closable {
  title: string;
  label: string;
  secret: string;
  children: ReactNode;
}

export function SecretDialog({ title, label, secret, onClose, children }: SecretDialogProps) {
  return (
    <Dialog title={title} onClose={onClose} insistent>
      <Stack gap="sm">
        <Notice tone="warn" title="Shown only once.">
          {children}
        </Notice>
        <CodeBlock label={label}>{secret}</CodeBlock>
        <Group justify="flex-end">
          <Button variant="filled" onClick={onClose}>
            Done
          </Button>
        </Group>
      </Stack>
    </Dialog>
  );
}
