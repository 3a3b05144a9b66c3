import type { ReactNode } from 'react';
import { ConfirmButton } from '../dialogs.tsx';
import { Time } from '../figures.tsx';
import { Notice } from '../status.tsx';

interface ArchiveButtonProps {
  name: string;
  isArchived: boolean;
  change: (verb: 'archive' | 'restore') => Promise<unknown>;
  /** What each direction does. */
  archiving: ReactNode;
  restoring: ReactNode;
}

export function ArchiveButton({
  name,
  isArchived,
  change,
  archiving,
  restoring,
}: ArchiveButtonProps) {
  const label = isArchived ? 'Restore' : 'Archive';

  async function act(): Promise<string> {
    await change(isArchived ? 'restore' : 'archive');
    return `${label}d ${name}.`;
  }

  return (
    // The key closes an open dialog if someone else acts first, so it never turns into its opposite.
    <ConfirmButton
      label={label}
      key={label}
      title={`${label} ${name}?`}
      confirmLabel={label}
      danger={!isArchived}
      action={act}
    >
      {isArchived ? restoring : archiving}
    </ConfirmButton>
  );
}

export function ArchivedNotice({ at }: { at: string | null }) {
  return (
    at && (
      <Notice tone="neutral" title="Archived">
        on <Time at={at} />. Its usage is kept.
      </Notice>
    )
  );
}
