import { Box } from '@mantine/core';
import { formatTime } from '../lib/time.ts';
import { Notice } from './status.tsx';

interface KeptFromProps {
  /** The API gives it only when the answer lacks something. */
  keptFrom: string | undefined;
  what: string;
  /** In a flush panel, which has no padding of its own. */
  inset?: boolean;
}

export function KeptFromNotice({ keptFrom, what, inset }: KeptFromProps) {
  if (keptFrom === undefined) return null;
  return (
    <Box m={inset ? 'sm' : 0} mb="sm">
      <Notice
        tone="warn"
        title={`${what} before ${formatTime(keptFrom, 'minute')} are no longer kept.`}
      >
        They are missing from what is shown here.
      </Notice>
    </Box>
  );
}
