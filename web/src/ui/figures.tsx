import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatBytes, formatCount, formatDuration, plural, type Whole } from '../lib/format.ts';
import { formatRelative, formatTime } from '../lib/time.ts';
import { useNow } from '../lib/use-now.ts';

export function Ticks({ value }: { value: Whole }) {
  return (
    <data value={String(value)} title={plural(value, 'tick')}>
      {formatDuration(value)}
    </data>
  );
}

export function Duration({ ms }: { ms: Whole }) {
  return (
    <data value={String(ms)} title={`${formatCount(ms)} ms`}>
      {formatDuration(ms)}
    </data>
  );
}

export function Count({ value }: { value: Whole }) {
  return <data value={String(value)}>{formatCount(value)}</data>;
}

export function Bytes({ value }: { value: number }) {
  return (
    <data value={value} title={plural(value, 'byte')}>
      {formatBytes(value)}
    </data>
  );
}

export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={formatTime(at, 'exact')}>
      {formatTime(at, 'minute')}
    </time>
  );
}

export function RelativeTime({
  at,
  otherwise = 'Never',
}: {
  at: string | null;
  otherwise?: string;
}) {
  const nowMs = useNow();
  if (at === null) return <Muted>{otherwise}</Muted>;
  return (
    <time dateTime={at} title={formatTime(at, 'exact')}>
      {formatRelative(at, nowMs)}
    </time>
  );
}

/** Secondary text; a dash when there is nothing to say. */
export function Muted({ children = '–' }: { children?: ReactNode }) {
  return (
    <Text span inherit c="dimmed">
      {children}
    </Text>
  );
}
