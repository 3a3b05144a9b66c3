import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { ReleaseLink } from '../../ui/domain/release-names.tsx';
import { RollOutButton } from '../../ui/domain/rollout/roll-out-button.tsx';
import { Muted, Time } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { describeCounts, RolloutState } from './progress.tsx';
import { RolloutName } from './rollout-table.tsx';

export function FleetReleasePanel({ fleet }: { fleet: Schemas['Fleet'] }) {
  const source = useApi('/fleets/{id}/release', { path: { id: fleet.id } });
  const latest = useApi('/rollouts', { query: { fleet: fleet.id, limit: 1 } }).data?.items[0];

  return (
    <Panel
      title="Release"
      description="Devices that join the fleet get it."
      actions={<RollOutButton size="xs" fleet={fleet.id} />}
    >
      <Loaded source={source} lines={2}>
        {({ release, since }) => (
          <Facts
            facts={{
              Version: release ? (
                <ReleaseLink id={release.id} version={release.version} />
              ) : (
                <Muted>None yet</Muted>
              ),
              Since: since ? <Time at={since} /> : undefined,
              ...(latest && {
                'Latest rollout': <RolloutName rollout={latest} />,
                State: <RolloutState state={latest.state} />,
                Progress: describeCounts(latest.counts),
              }),
            }}
          />
        )}
      </Loaded>
    </Panel>
  );
}
