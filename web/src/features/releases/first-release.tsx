import { Group, Stack, Text, ThemeIcon, Title } from '@mantine/core';
import { IconCheck } from '@tabler/icons-react';
import { useFleets } from '../../api/directory.ts';
import { useApi } from '../../api/queries.ts';
import { CodeBlock } from '../../ui/code-block.tsx';
import { PanelRow } from '../../ui/panel.tsx';

const SUBLET = 'npm run sublet --';
const KEY = '~/.config/sublet/release';

/** Stands in for the list of releases while it is empty. */
export function FirstRelease() {
  const hasKey = useApi('/release-keys', {}).data?.items.some(({ retiredAt }) => !retiredAt);
  const fleet = useFleets().options[0]?.value ?? 'default';
  const steps = [
    {
      title: 'Make a signing key',
      about: 'On the machine that builds your firmware. The private key never leaves it.',
      command: 'release keygen',
      isDone: hasKey,
    },
    {
      title: 'Register its public half',
      about: 'A manufacturer does this, with the command or under Signing keys below.',
      command: `release trust ${KEY}.pub`,
      isDone: hasKey,
    },
    {
      title: 'Build and sign an image',
      about: "It holds the fleet's approved programs, and trusts the key for the next update.",
      command: `firmware build --fleet ${fleet} --version 1.0.0 --key ${KEY}.key`,
    },
    {
      title: 'Upload the .release file',
      about: 'With the command, or with Upload a release above. No device gets it until a rollout.',
      command: `release upload dist/${fleet}-*-1.0.0/sublet.release`,
    },
  ];

  return steps.map(({ title, about, command, isDone }, index) => (
    <PanelRow key={title}>
      <Group align="flex-start" wrap="nowrap" py={6}>
        <ThemeIcon radius="xl" size={26} variant={isDone ? 'filled' : 'default'} fz="xs" fw={600}>
          {isDone ? <IconCheck size={15} role="img" aria-label="Done" /> : index + 1}
        </ThemeIcon>
        <Stack flex={1} miw={0} gap={6}>
          <div>
            <Title order={3} fz="sm">
              {title}
            </Title>
            <Text size="sm" c="dimmed">
              {about}
            </Text>
          </div>
          {!isDone && (
            <CodeBlock label={`the command for step ${index + 1}`}>
              {`${SUBLET} ${command}`}
            </CodeBlock>
          )}
        </Stack>
      </Group>
    </PanelRow>
  ));
}
