import { IconBolt } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { formatEnergy, formatFraction, formatLife } from '../../lib/quantities.ts';
import { type Column, Table } from '../../ui/data-table.tsx';
import { DeviceName, TenantName } from '../../ui/domain/names.tsx';
import { Muted } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, Loaded, type Source } from '../../ui/states.tsx';
import { Stat } from '../../ui/stats.tsx';

type Energy = Schemas['FleetEnergy'];
type Portion = Energy['overhead'] & { tenant?: string };

const columns: Column<Portion>[] = [
  {
    header: 'Used by',
    cell: ({ tenant }) =>
      tenant ? <TenantName id={tenant} /> : <Muted>Idling, radio and sleep</Muted>,
  },
  { header: 'Energy', kind: 'figure', cell: ({ energyMwh }) => formatEnergy(energyMwh) },
  { header: 'Share', kind: 'figure', cell: ({ share }) => formatFraction(share) },
];

export function EnergyPanel({ source }: { source: Source<Energy> }) {
  return (
    <Panel title="Energy by tenant" description="Estimated for the last 7 days." flush>
      <Loaded source={source}>
        {({ energyMwh, tenants, overhead }) =>
          energyMwh > 0 ? (
            <Table<Portion>
              label="Energy"
              rows={[...tenants, overhead]}
              columns={columns}
              rowKey={({ tenant }) => tenant ?? ''}
            />
          ) : (
            <Empty icon={IconBolt} title="No device has reported in the last 7 days" />
          )
        }
      </Loaded>
    </Panel>
  );
}

export function ShortestLife({ source, onMains }: { source: Source<Energy>; onMains: boolean }) {
  const { data: energy, error } = source;
  const label = 'Shortest battery life';
  if (onMains) return <Stat label={label} value={<Muted />} note="On mains" />;
  if (!energy) return <Stat label={label} value={undefined} error={error} />;
  if (!energy.shortestLife) return <Stat label={label} value={<Muted />} note="No reports" />;

  const { device, batteryLifeHours } = energy.shortestLife;
  return (
    <Stat label={label} value={formatLife(batteryLifeHours)} note={<DeviceName id={device} />} />
  );
}
