import { Group, Stack, Text } from '@mantine/core';
import { useQueries } from '@tanstack/react-query';
import { apiQuery } from '../../api/queries.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { FailedPanel, Panel, PanelRow } from '../../ui/panel.tsx';
import { CountsBar, describeCounts, RolloutState } from './progress.tsx';
import { RolloutName } from './rollout-table.tsx';
import { Standing } from './standing.tsx';
import { ApproveButton } from './step-button.tsx';

const MOST_ROLLOUTS = 5;

// Those that need someone come first.
const queries = (['halted', 'awaiting_approval', 'paused', 'running'] as const).map((state) =>
  apiQuery('/rollouts', { query: { state, limit: MOST_ROLLOUTS } }),
);

/** For the home pages, where it shows only while a rollout has not ended. */
export function OpenRolloutsPanel() {
  const sources = useQueries({ queries });
  const failed = sources.find(({ data, error }) => error && !data);
  if (failed?.error) {
    const retry = () => sources.map(({ refetch }) => refetch());
    return <FailedPanel title="Rollouts" error={failed.error} retry={retry} />;
  }

  const answers = sources.flatMap(({ data }) => data?.items ?? []);
  // One that changes state is in two answers for a moment.
  const rollouts = [...new Map(answers.map((rollout) => [rollout.id, rollout])).values()];
  if (rollouts.length === 0) return null;

  return (
    <Panel
      title="Rollouts"
      flush
      actions={
        <ButtonLink size="xs" to="/rollouts">
          All rollouts
        </ButtonLink>
      }
    >
      {rollouts.slice(0, MOST_ROLLOUTS).map((rollout) => (
        <PanelRow key={rollout.id}>
          <Stack gap={6}>
            <Group justify="space-between" wrap="nowrap">
              <RolloutName rollout={rollout} />
              <Group gap="xs" wrap="nowrap">
                <RolloutState state={rollout.state} />
                <ApproveButton rollout={rollout} />
              </Group>
            </Group>
            <CountsBar counts={rollout.counts} />
            <Text size="xs" c="dimmed">
              {describeCounts(rollout.counts)}. <Standing rollout={rollout} />
            </Text>
          </Stack>
        </PanelRow>
      ))}
    </Panel>
  );
}
