import { Group, Progress, Text } from '@mantine/core';
import { percentOf } from '../../lib/format.ts';
import { WrappingCell } from '../../ui/cells.tsx';
import { Bytes, Muted, RelativeTime } from '../../ui/figures.tsx';
import { Status } from '../../ui/status.tsx';
import { adviceFor, describeStep, type Update, updateStates } from './update-words.ts';

export function UpdateState({ update: { state, reason } }: { update: Update }) {
  const isCrashing = state === 'updated' && reason === 'crashing';
  const { label, tone } = updateStates[isCrashing ? 'crashing' : state];
  return <Status tone={tone}>{label}</Status>;
}

/** How far a device's update has got, or why it stopped and what to do about it. */
export function UpdateOutcome({ update }: { update: Update }) {
  const { state, detail, receivedBytes, sizeBytes, restingUntil } = update;
  if (state === 'downloading' && sizeBytes !== null) {
    return (
      <Group gap="xs" wrap="nowrap">
        <Progress value={percentOf(receivedBytes, sizeBytes)} size={6} w={96} aria-hidden />
        <Muted>
          <Bytes value={receivedBytes} /> of <Bytes value={sizeBytes} />
        </Muted>
      </Group>
    );
  }
  if (detail === null) return <Muted>{describeStep(update)}</Muted>;

  return (
    <WrappingCell minWidthPx={200}>
      {detail}
      <Text size="xs" c="dimmed">
        {adviceFor(update)}
        {restingUntil && (
          <>
            {' '}
            Its rest ends <RelativeTime at={restingUntil} />.
          </>
        )}
      </Text>
    </WrappingCell>
  );
}
