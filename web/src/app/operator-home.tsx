import { Group, Text } from '@mantine/core';
import type { Schemas } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { OpenAlertList } from '../features/alerts/alert-list.tsx';
import { BansPanel } from '../features/bans/bans-panel.tsx';
import { WaitingGrantsPanel } from '../features/grants/grant-panels.tsx';
import { PresencePanel } from '../features/overview/presence-panel.tsx';
import { WaitingProgramsPanel } from '../features/programs/waiting-programs-panel.tsx';
import { OpenRequestsPanel } from '../features/requests/open-requests-panel.tsx';
import { OpenRolloutsPanel } from '../features/rollouts/open-rollouts-panel.tsx';
import { plural } from '../lib/format.ts';
import { ButtonLink } from '../ui/buttons.tsx';
import { DeviceName } from '../ui/domain/names.tsx';
import { Presence } from '../ui/domain/presence.tsx';
import { RelativeTime } from '../ui/figures.tsx';
import { Page } from '../ui/page.tsx';
import { Columns, Panel, PanelRow } from '../ui/panel.tsx';
import { Loaded } from '../ui/states.tsx';

const MOST_ALERTS = 8;
const MOST_PENDING_DEVICES = 5;

function OpenAlerts() {
  return (
    <Panel
      title="Needs attention"
      flush
      actions={
        <ButtonLink size="xs" to="/alerts">
          All alerts
        </ButtonLink>
      }
    >
      <OpenAlertList most={MOST_ALERTS} />
    </Panel>
  );
}

function HeldReports({ count }: { count: number }) {
  return (
    <Panel
      title="Held reports"
      actions={
        count > 0 && (
          <ButtonLink size="xs" to="/holds">
            Review
          </ButtonLink>
        )
      }
    >
      <Text size="sm">
        {count > 0
          ? `${plural(count, 'held report')}, unbilled until reviewed.`
          : 'None to review.'}
      </Text>
    </Panel>
  );
}

function PendingChanges({ count }: { count: number }) {
  const source = useApi(
    '/devices',
    { query: { pending: 'true', limit: MOST_PENDING_DEVICES } },
    { enabled: count > 0 },
  );
  if (count === 0) {
    return (
      <Panel title="Pending changes">
        <Text size="sm">Every device has confirmed.</Text>
      </Panel>
    );
  }
  return (
    <Panel
      title="Pending changes"
      description={`${plural(count, 'device')} yet to confirm.`}
      flush
      actions={
        <ButtonLink size="xs" to="/devices" search={{ flag: 'pending' }}>
          Show all
        </ButtonLink>
      }
    >
      <Loaded source={source} lines={2}>
        {({ items }) =>
          items.map(({ id, presence }) => (
            <PanelRow key={id}>
              <Group justify="space-between" wrap="nowrap" fz="sm">
                <DeviceName id={id} />
                <Presence value={presence} />
              </Group>
            </PanelRow>
          ))
        }
      </Loaded>
    </Panel>
  );
}

export default function OperatorHome({ overview }: { overview: Schemas['Overview'] }) {
  const { devices, attention, lastMessageAt } = overview;
  return (
    <Page
      title="Overview"
      description={
        <>
          What needs you now. Last message: <RelativeTime at={lastMessageAt} otherwise="none yet" />
          .
        </>
      }
    >
      <Columns
        main={
          <>
            <OpenAlerts />
            <OpenRolloutsPanel />
            <WaitingProgramsPanel />
            <WaitingGrantsPanel />
            <BansPanel />
            <OpenRequestsPanel />
          </>
        }
        side={
          <>
            <PresencePanel devices={devices} />
            <HeldReports count={attention.holds} />
            <PendingChanges count={attention.devicesPending} />
          </>
        }
      />
    </Page>
  );
}
