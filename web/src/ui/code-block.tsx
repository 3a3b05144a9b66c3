import { ActionIcon, Tooltip } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { IconCheck, IconCopy } from '@tabler/icons-react';
import classes from './code-block.module.css';

export function CodeBlock({ label, children }: { label: string; children: string }) {
  const clipboard = useClipboard();
  // Browsers offer the clipboard only to HTTPS and localhost.
  const hint = window.isSecureContext ? 'Copy' : 'Select the text and copy it';
  return (
    <div className={classes.block}>
      <pre role="group" aria-label={label} tabIndex={0}>
        {children}
      </pre>
      <Tooltip label={clipboard.copied ? 'Copied' : hint}>
        <ActionIcon
          variant="default"
          aria-label={`Copy ${label}`}
          onClick={() => clipboard.copy(children)}
        >
          {clipboard.copied ? <IconCheck size={15} /> : <IconCopy size={15} />}
        </ActionIcon>
      </Tooltip>
    </div>
  );
}
