import { Link } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { formatCount } from '../../lib/format.ts';
import { formatCurrent, formatLife } from '../../lib/quantities.ts';
import { Duration, Muted } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';

export function BatteryPanel({ device }: { device: Schemas['DeviceDetail'] }) {
  const energy = useApi('/devices/{id}/energy', { path: { id: device.id } });
  return (
    <Panel title="Battery" description="Estimated from the last 7 days.">
      <Loaded source={energy} lines={2}>
        {({ batteryMah, observedMs, averageMa, batteryLifeHours }) => (
          <Facts
            facts={{
              Supply: (
                <Link to="/fleets/$id" params={{ id: device.fleet }}>
                  {batteryMah === null ? 'Mains' : `${formatCount(batteryMah)} mAh`}
                </Link>
              ),
              'Life from full':
                batteryLifeHours === null ? undefined : formatLife(batteryLifeHours),
              'Average current':
                averageMa === null ? <Muted>No reports</Muted> : formatCurrent(averageMa),
              'Time reported': observedMs > 0 ? <Duration ms={observedMs} /> : undefined,
            }}
          />
        )}
      </Loaded>
    </Panel>
  );
}
