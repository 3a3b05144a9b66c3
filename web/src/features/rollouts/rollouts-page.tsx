import { Group } from '@mantine/core';
import { IconRocket } from '@tabler/icons-react';
import { useFleets } from '../../api/directory.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { RollOutButton } from '../../ui/domain/rollout/roll-out-button.tsx';
import { rolloutStates } from '../../ui/domain/rollout/words.ts';
import { SelectFilter } from '../../ui/filters.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, NoMatches } from '../../ui/states.tsx';
import { RolloutTable } from './rollout-table.tsx';

const stateOptions = Object.entries(rolloutStates).map(([value, { label }]) => ({ value, label }));

export default function RolloutsPage() {
  const [url, update] = useUrlState();
  const fleets = useFleets();
  const query = { state: keyOf(rolloutStates, url.state), fleet: url.fleet };

  return (
    <Page
      title="Rollouts"
      description="A release goes to a canary, then in waves, and halts by itself if devices fail."
      actions={<RollOutButton variant="filled" leftSection={<IconRocket size={16} />} />}
    >
      <Group gap="xs">
        <SelectFilter
          name="state"
          label="State"
          any="Any state"
          options={stateOptions}
          width={170}
        />
        <SelectFilter name="fleet" label="Fleet" any="All fleets" options={fleets.options} />
      </Group>
      <Panel flush>
        <RolloutTable
          query={query}
          empty={
            (query.state ?? query.fleet) ? (
              <NoMatches things="rollouts" onClear={() => update({ state: '', fleet: '' })} />
            ) : (
              <Empty icon={IconRocket} title="No rollouts yet">
                Upload a release, then roll it out to a fleet, a tag or devices that you select.
              </Empty>
            )
          }
        />
      </Panel>
    </Page>
  );
}
