import { Box, Button, Skeleton, Stack, Text } from '@mantine/core';
import { type Icon, IconAlertTriangle, IconSearch } from '@tabler/icons-react';
import type { ReactNode } from 'react';

interface EmptyProps {
  icon: Icon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Glyph, title, action, children }: EmptyProps) {
  return (
    <Stack align="center" gap={4} px="md" py={32} ta="center">
      <Glyph size={24} stroke={1.5} color="var(--text-muted)" aria-hidden />
      <Text fw={600} mt={4}>
        {title}
      </Text>
      {children && (
        <Text size="sm" c="dimmed" maw={440}>
          {children}
        </Text>
      )}
      {action && <Box mt="xs">{action}</Box>}
    </Stack>
  );
}

export function NoMatches({ things, onClear }: { things: string; onClear: () => void }) {
  return (
    <Empty
      icon={IconSearch}
      title={`No ${things} match`}
      action={<Button onClick={onClear}>Clear filters</Button>}
    >
      Try other words, or fewer filters.
    </Empty>
  );
}

/** What the data hooks return, as far as a component needs it. */
export interface Source<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch: () => unknown;
  isPlaceholderData?: boolean;
}

export function Failed({ error, retry }: { error: Error; retry: () => unknown }) {
  return (
    <div role="alert">
      <Empty
        icon={IconAlertTriangle}
        title="This could not be loaded"
        action={<Button onClick={() => void retry()}>Try again</Button>}
      >
        {error.message}
      </Empty>
    </div>
  );
}

export function Loading({ lines = 4 }: { lines?: number }) {
  return (
    <Stack gap={20} p="md" role="status" aria-label="Loading" aria-busy>
      {Array.from({ length: lines }, (_, line) => (
        <Skeleton key={line} h={16} w={`${95 - (line % 3) * 15}%`} />
      ))}
    </Stack>
  );
}

interface LoadedProps<Data> {
  source: Source<Data>;
  lines?: number;
  children: (data: Data) => ReactNode;
}

/** Data that was loaded stays up when a refresh fails; the shell then says that the page is stale. */
export function Loaded<Data>({ source, lines, children }: LoadedProps<Data>) {
  if (source.data !== undefined) return children(source.data);
  if (source.error) return <Failed error={source.error} retry={source.refetch} />;
  return <Loading lines={lines} />;
}
