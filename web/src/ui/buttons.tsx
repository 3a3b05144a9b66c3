import { Button, type ButtonProps, Tooltip } from '@mantine/core';
import { IconDownload } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { createLink } from '@tanstack/react-router';
import type { ComponentProps } from 'react';
import { saveFile } from '../lib/download.ts';
import { toastFailure } from './toast.ts';

export interface ActionButtonProps extends Omit<ButtonProps, 'disabled'> {
  /** Disables the button. There is no way to do so without a reason. */
  disabledBecause?: string | false | null | undefined;
  onClick?: () => void;
  type?: 'button' | 'submit';
  'aria-label'?: string;
}

export function ActionButton({ disabledBecause, onClick, ...props }: ActionButtonProps) {
  // `aria-disabled` leaves the button focusable, so a keyboard reaches the reason too.
  return (
    <Tooltip label={disabledBecause} disabled={!disabledBecause}>
      <Button
        {...props}
        data-disabled={disabledBecause ? true : undefined}
        aria-disabled={disabledBecause ? true : undefined}
        aria-description={disabledBecause || undefined}
        onClick={disabledBecause ? (event) => event.preventDefault() : onClick}
      />
    </Tooltip>
  );
}

function AnchorButton(props: ButtonProps & Omit<ComponentProps<'a'>, keyof ButtonProps>) {
  return <Button component="a" {...props} />;
}

export const ButtonLink = createLink(AnchorButton);

interface ExportButtonProps {
  label?: string;
  fileName: string;
  fetchFile: () => Promise<Blob>;
}

/** Fetches before saving, so that a refusal is shown instead of being saved as the file. */
export function ExportButton({ label = 'Export CSV', fileName, fetchFile }: ExportButtonProps) {
  const download = useMutation({
    mutationFn: fetchFile,
    onSuccess: (file) => saveFile(fileName, file),
    onError: toastFailure,
  });
  return (
    <Button
      leftSection={<IconDownload size={16} />}
      loading={download.isPending}
      onClick={() => download.mutate()}
    >
      {label}
    </Button>
  );
}
