import { Group } from '@mantine/core';
import { Link, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { useFleets } from '../../api/directory.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { useRange } from '../../lib/use-range.ts';
import { Found } from '../../ui/dead-ends.tsx';
import { ActivityStats } from '../../ui/domain/activity-stats.tsx';
import { ArchivedNotice } from '../../ui/domain/archive-button.tsx';
import { BansInForce } from '../../ui/domain/ban-table.tsx';
import { Presence } from '../../ui/domain/presence.tsx';
import { Count, Duration, RelativeTime, Time } from '../../ui/figures.tsx';
import { Page } from '../../ui/page.tsx';
import { Columns, Facts, Panel } from '../../ui/panel.tsx';
import { RangePicker } from '../../ui/range-picker.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Label } from '../../ui/status.tsx';
import { BatteryPanel } from './battery-panel.tsx';
import { CertificatesPanel } from './certificates-panel.tsx';
import { DeviceConnectionPanel } from './connection-panels.tsx';
import { DesiredPanel } from './desired-panel.tsx';
import { DeviceActions } from './device-actions.tsx';
import { DeviceCharts } from './device-charts.tsx';
import { DeviceNotices, RefusalsPanel } from './device-problems.tsx';
import { DeviceTasks } from './device-tasks.tsx';
import { DeviceTimeline } from './device-timeline.tsx';
import { HealthPanel } from './health-panel.tsx';
import { ServicesPanel } from './services-panel.tsx';

interface DeviceProps {
  device: Schemas['DeviceDetail'];
  state: Schemas['DeviceState'];
}

function Details({ device, state: { lastReport, lastSeenAt, overdueAt, presence } }: DeviceProps) {
  const fleets = useFleets();
  const isExpected = presence === 'online' || presence === 'sleeping';
  const tags = (
    <Group gap={4} justify="flex-end">
      {device.tags.map((tag) => (
        <Link key={tag} to="/devices" search={{ tag }}>
          <Label>{tag}</Label>
        </Link>
      ))}
    </Group>
  );

  return (
    <Panel title="Details">
      <Facts
        facts={{
          Fleet: (
            <Link to="/devices" search={{ fleet: device.fleet }}>
              {fleets.nameOf(device.fleet)}
            </Link>
          ),
          Tags: device.tags.length > 0 ? tags : undefined,
          Enrolled: <Time at={device.enrolledAt} />,
          'Last seen': <RelativeTime at={lastSeenAt} />,
          'Offline if silent':
            isExpected && overdueAt ? <RelativeTime at={overdueAt} /> : undefined,
          ...(lastReport && {
            Epoch: lastReport.epoch,
            'Latest report': (
              <>
                No. <Count value={lastReport.seq} />
              </>
            ),
            'Epoch length': <Duration ms={lastReport.elapsedMs} />,
            'Wakes this epoch':
              lastReport.wakeCycles === null ? undefined : <Count value={lastReport.wakeCycles} />,
          }),
        }}
      />
    </Panel>
  );
}

/** What other features add to the page. */
interface Additions {
  notices: ReactNode;
  main: ReactNode;
  side: ReactNode;
}

function DeviceView({ device, state, added }: DeviceProps & { added: Additions }) {
  const { may } = useSession();
  const range = useRange('24h');
  const activity = useApi('/activity', { query: { ...range.query, device: device.id } });

  return (
    <Page
      title={device.id}
      description={device.name}
      parent={{ label: 'Devices', to: '/devices' }}
      badges={
        <>
          <Presence value={state.presence} />
          {device.simulated && <Label>Simulated</Label>}
        </>
      }
      actions={
        <>
          <RangePicker range={range} />
          {may('fleet.write') && <DeviceActions device={device} />}
        </>
      }
    >
      <ArchivedNotice at={device.archivedAt} />
      {added.notices}
      <DeviceNotices device={device.id} state={state} />
      <ActivityStats source={activity} />
      <DeviceTasks device={device} state={state} />
      <BansInForce of={{ device: device.id }} />
      <Columns
        main={
          <>
            <DeviceCharts device={device.id} range={range} activity={activity} />
            <DesiredPanel id={device.id} state={state} />
            {added.main}
            <ServicesPanel state={state} />
            <DeviceConnectionPanel id={device.id} />
            <RefusalsPanel refusals={state.refusals} />
            <DeviceTimeline id={device.id} />
          </>
        }
        side={
          <>
            <Details device={device} state={state} />
            <HealthPanel state={state} />
            {added.side}
            <BatteryPanel device={device} />
            <CertificatesPanel device={device} />
          </>
        }
      />
    </Page>
  );
}

export function DevicePage({
  additions,
}: {
  additions: (device: DeviceProps['device']) => Additions;
}) {
  const { id } = useParams({ from: '/shell/devices/$id' });
  const detail = useApi('/devices/{id}', { path: { id } });
  const live = useApi('/devices/{id}/state', { path: { id } });
  return (
    <Found source={detail}>
      {(device) => (
        <Loaded source={live} lines={8}>
          {(state) => <DeviceView device={device} state={state} added={additions(device)} />}
        </Loaded>
      )}
    </Found>
  );
}
