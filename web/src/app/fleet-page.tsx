import { Link, useParams } from '@tanstack/react-router';
import type { Schemas } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { FleetConnectionPanel } from '../features/devices/connection-panels.tsx';
import { EnergyPanel, ShortestLife } from '../features/fleets/fleet-energy.tsx';
import { PowerPanel, SchedulingPanel } from '../features/fleets/settings-panels.tsx';
import { CapacityPanel } from '../features/placing/capacity-panel.tsx';
import { StandingPanel } from '../features/placing/standing-panel.tsx';
import { FleetReleasePanel } from '../features/rollouts/fleet-release-panel.tsx';
import { formatEnergy } from '../lib/quantities.ts';
import { Found } from '../ui/dead-ends.tsx';
import { Count } from '../ui/figures.tsx';
import { Page } from '../ui/page.tsx';
import { Columns } from '../ui/panel.tsx';
import { Stat, Stats } from '../ui/stats.tsx';

function Fleet({ fleet, settings, pendingCount }: Schemas['FleetWithSettings']) {
  const energy = useApi('/fleets/{id}/energy', { path: { id: fleet.id } });

  return (
    <Page title={fleet.name} parent={{ label: 'Fleets', to: '/fleets' }} description={fleet.id}>
      <Stats>
        <Stat
          label="Devices"
          value={<Count value={fleet.deviceCount} />}
          note={
            <Link to="/devices" search={{ fleet: fleet.id }}>
              List them
            </Link>
          }
        />
        <Stat
          label="Pending"
          value={<Count value={pendingCount} />}
          note={pendingCount > 0 ? 'Yet to confirm a change' : 'All changes applied'}
        />
        <Stat
          label="Energy"
          value={energy.data && formatEnergy(energy.data.energyMwh)}
          error={energy.error}
          note="Last 7 days, estimated"
        />
        <ShortestLife source={energy} onMains={settings.batteryMah === null} />
      </Stats>
      <Columns
        main={
          <>
            <EnergyPanel source={energy} />
            <StandingPanel of={{ fleet: fleet.id }} />
            <FleetConnectionPanel fleet={fleet} />
          </>
        }
        side={
          <>
            <FleetReleasePanel fleet={fleet} />
            <SchedulingPanel fleet={fleet} settings={settings} />
            <CapacityPanel fleet={fleet} />
            <PowerPanel fleet={fleet} settings={settings} />
          </>
        }
      />
    </Page>
  );
}

export default function FleetPage() {
  const { id } = useParams({ from: '/shell/fleets/$id' });
  const source = useApi('/fleets/{id}/settings', { path: { id } });
  return <Found source={source}>{(fleet) => <Fleet {...fleet} />}</Found>;
}
