import { Box, Text } from '@mantine/core';
import type { ReactNode } from 'react';

interface WrappingCellProps {
  minWidthPx?: number;
  children: ReactNode;
}

/** Wraps even within a word, so that a long name cannot push a table off a phone's screen. */
export function WrappingCell({ minWidthPx = 110, children }: WrappingCellProps) {
  return (
    <Box py={4} miw={minWidthPx} style={{ whiteSpace: 'normal', overflowWrap: 'anywhere' }}>
      {children}
    </Box>
  );
}

export function TwoLines({ first, second }: { first: ReactNode; second: ReactNode }) {
  return (
    <WrappingCell>
      <div>{first}</div>
      <Text size="xs" c="dimmed" mt={2}>
        {second}
      </Text>
    </WrappingCell>
  );
}
