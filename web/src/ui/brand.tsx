import { Group, Text } from '@mantine/core';

export function Brand() {
  return (
    <Group gap={8} wrap="nowrap">
      <img src="/logo.svg" alt="" width={22} height={22} />
      <Text span size="lg" fw={600} lts="-0.02em" c="var(--text)">
        Sublet
      </Text>
    </Group>
  );
}
