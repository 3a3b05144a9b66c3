import { Stack, Text } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';

/** The small print under a bill or an invoice. */
export function StatementNotes({ taxes, notes }: Pick<Schemas['Bill'], 'taxes' | 'notes'>) {
  const all = [...taxes.flatMap(({ note }) => note ?? []), ...notes];
  if (all.length === 0) return null;
  return (
    <Stack gap={4} px="md" py="sm" style={{ borderTop: '1px solid var(--line)' }}>
      {all.map((note) => (
        <Text key={note} size="xs" c="dimmed" style={{ overflowWrap: 'anywhere' }}>
          {note}
        </Text>
      ))}
    </Stack>
  );
}
