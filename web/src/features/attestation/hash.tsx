import { Text } from '@mantine/core';

/** In full, since it is there to be compared. */
export function Hash({ value }: { value: string }) {
  return (
    <Text span ff="monospace" size="xs" style={{ whiteSpace: 'normal', wordBreak: 'break-all' }}>
      {value}
    </Text>
  );
}
