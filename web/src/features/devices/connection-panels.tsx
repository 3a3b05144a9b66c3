import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatCount, plural, sum } from '../../lib/format.ts';
import { DialogButton } from '../../ui/dialogs.tsx';
import { DeviceName } from '../../ui/domain/names.tsx';
import { Muted, RelativeTime } from '../../ui/figures.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import {
  type CareTarget,
  RenewDialog,
  RetryDialog,
  WithdrawDialog,
} from './connection-dialogs.tsx';
import { NetworkDialog, UNABLE } from './network-dialog.tsx';

type Setting = Schemas['ConnectionSetting'];
type Counts = Schemas['FleetConnection']['changes'][number];

const settingNames = { wifi: 'Wi-Fi', broker: 'Broker', certificate: 'Certificate' };

const states = {
  pending: <Status tone="warn">Pending</Status>,
  heard: <Status tone="good">Received</Status>,
  applied: <Status tone="good">Applied</Status>,
  failed: <Status tone="bad">Failed, fell back</Status>,
};

function ChangeRow({
  what,
  value,
  children,
}: {
  what: string;
  value?: string | null;
  children: ReactNode;
}) {
  return (
    <PanelRow>
      <Text size="sm" mb={4} style={{ overflowWrap: 'anywhere' }}>
        {what}
        {value && <Muted>: {value}</Muted>}
      </Text>
      <Group gap="xs" fz="xs">
        {children}
      </Group>
    </PanelRow>
  );
}

function NoChanges() {
  return (
    <PanelRow>
      <Text size="sm" c="dimmed">
        No change has been sent.
      </Text>
    </PanelRow>
  );
}

function SendButtons({ target, whyNot }: { target: CareTarget; whyNot: string | false }) {
  if (!useSession().may('fleet.write')) return null;
  return (
    <>
      <DialogButton
        size="xs"
        disabledBecause={whyNot}
        dialog={(close) => <NetworkDialog {...target} onClose={close} />}
      >
        Change network
      </DialogButton>
      <DialogButton
        size="xs"
        disabledBecause={whyNot}
        dialog={(close) => <RenewDialog {...target} onClose={close} />}
      >
        Renew certificate
      </DialogButton>
    </>
  );
}

interface FollowUpProps {
  devices: CareTarget['devices'];
  setting: Setting;
  /** Names the devices on which it failed, if any. */
  failedOn: string | false;
  /** The same for those on which it failed or is pending. */
  openOn: string | false;
}

function FollowUps({ failedOn, openOn, ...change }: FollowUpProps) {
  if (!useSession().may('fleet.write')) return null;
  return (
    <>
      {failedOn && (
        <DialogButton
          size="compact-xs"
          dialog={(close) => <RetryDialog {...change} name={failedOn} onClose={close} />}
        >
          Try again
        </DialogButton>
      )}
      {openOn && (
        <DialogButton
          size="compact-xs"
          dialog={(close) => <WithdrawDialog {...change} name={openOn} onClose={close} />}
        >
          Withdraw
        </DialogButton>
      )}
    </>
  );
}

export function DeviceConnectionPanel({ id }: { id: string }) {
  const source = useApi('/devices/{id}/connection', { path: { id } });
  const devices = { ids: [id] };
  const whyNot = source.data?.takesSettings === false && `Settings cannot be sent: it ${UNABLE}.`;

  return (
    <Panel
      title="Connection"
      flush
      actions={<SendButtons target={{ devices, name: id }} whyNot={whyNot} />}
    >
      <Loaded source={source} lines={1}>
        {({ restart, changes }) => (
          <>
            {!restart && changes.length === 0 && <NoChanges />}
            {changes.map(({ setting, value, state, requestedAt, settledAt }) => (
              <ChangeRow
                key={setting}
                what={settingNames[setting]}
                value={setting === 'certificate' ? value.slice(0, 8) : value}
              >
                {states[state]}
                <RelativeTime at={settledAt ?? requestedAt} />
                <FollowUps
                  devices={devices}
                  setting={setting}
                  failedOn={state === 'failed' && id}
                  openOn={state !== 'applied' && id}
                />
              </ChangeRow>
            ))}
            {restart && (
              <ChangeRow what="Restart">
                {states[restart.state]}
                <RelativeTime at={restart.requestedAt} />
              </ChangeRow>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function Tally({ counts: { pending, applied, failed, failedDevices } }: { counts: Counts }) {
  const unnamed = failed - failedDevices.length;
  return (
    <>
      {applied > 0 && <Status tone="good">{formatCount(applied)} applied</Status>}
      {pending > 0 && <Status tone="warn">{formatCount(pending)} pending</Status>}
      {failed > 0 && <Status tone="bad">{formatCount(failed)} failed, fell back</Status>}
      {failedDevices.map((id) => (
        <DeviceName key={id} id={id} />
      ))}
      {unnamed > 0 && <Muted>and {formatCount(unnamed)} more</Muted>}
    </>
  );
}

/** Trying again and withdrawing go by setting, so they cover every value that it was given. */
function reachOf({ setting, pending, failed }: Counts, all: Counts[]) {
  const alike = all.filter((counts) => counts.setting === setting);
  const devices = (countOf: (counts: Counts) => number) =>
    plural(sum(alike.map(countOf)), 'device');
  return {
    setting,
    failedOn: failed > 0 && devices((counts) => counts.failed),
    openOn: failed + pending > 0 && devices((counts) => counts.failed + counts.pending),
  };
}

export function FleetConnectionPanel({ fleet }: { fleet: { id: string; deviceCount: number } }) {
  const source = useApi('/fleets/{id}/connection', { path: { id: fleet.id } });
  const devices = { filter: { fleet: fleet.id } };
  const name = `${plural(fleet.deviceCount, 'device')} in ${fleet.id}`;
  const whyNot = fleet.deviceCount === 0 && 'This fleet has no devices.';

  return (
    <Panel
      title="Connection"
      description="Changes go to the devices that are in the fleet now."
      flush
      actions={<SendButtons target={{ devices, name }} whyNot={whyNot} />}
    >
      <Loaded source={source} lines={1}>
        {({ changes }) => (
          <>
            {changes.length === 0 && <NoChanges />}
            {changes.map((counts) => (
              <ChangeRow
                key={`${counts.setting} ${counts.value}`}
                what={settingNames[counts.setting]}
                value={counts.value}
              >
                <Tally counts={counts} />
                <FollowUps devices={devices} {...reachOf(counts, changes)} />
              </ChangeRow>
            ))}
          </>
        )}
      </Loaded>
    </Panel>
  );
}
