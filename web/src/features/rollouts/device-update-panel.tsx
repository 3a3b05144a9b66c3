import { Stack, Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { plural } from '../../lib/format.ts';
import { ConfirmButton } from '../../ui/dialogs.tsx';
import { versionOf } from '../../ui/domain/release-names.tsx';
import { RollOutButton } from '../../ui/domain/rollout/roll-out-button.tsx';
import { Muted, Time } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Notice } from '../../ui/status.tsx';
import { UpdateOutcome, UpdateState } from './update-outcome.tsx';

type DeviceUpdate = Schemas['DeviceUpdate'];

const TAKES_NO_UPDATES = 'Its firmware takes no updates over the air.';

function EndRestButton({ id }: { id: string }) {
  async function endRest(): Promise<string> {
    await unwrap(api.POST('/devices/{id}/update/end-rest', { params: { path: { id } } }));
    return `${id} may be updated again.`;
  }

  return (
    <ConfirmButton
      label="End rest"
      size="compact-xs"
      title={`End the rest of ${id}?`}
      confirmLabel="End rest"
      danger={false}
      action={endRest}
    >
      A retry or a new rollout can then offer it an update. Each try costs battery and flash.
    </ConfirmButton>
  );
}

function Running({ running }: Pick<DeviceUpdate, 'running'>) {
  if (!running) return <Muted>Not reported</Muted>;
  const label = running.onTrial ? `${versionOf(running)}, on trial` : versionOf(running);
  if (!running.release) return `${label}, not a release`;
  return (
    <Link to="/releases/$id" params={{ id: running.release }}>
      {label}
    </Link>
  );
}

function UpdateFacts({ id, update }: { id: string; update: DeviceUpdate }) {
  const { running, latest, restingUntil, failuresInARow } = update;
  const mayChange = useSession().may('fleet.write');
  return (
    <Stack gap={8}>
      <Facts
        facts={{
          Runs: <Running running={running} />,
          ...(latest && {
            'Latest rollout': (
              <Link to="/rollouts/$id" params={{ id: latest.rollout }}>
                {latest.release ? `To ${versionOf(latest.release)}` : 'A return'}
              </Link>
            ),
            State: <UpdateState update={latest} />,
          }),
        }}
      />
      {latest && latest.state !== 'cancelled' && (latest.state !== 'updated' || latest.detail) && (
        <UpdateOutcome update={{ ...latest, restingUntil: null }} />
      )}
      {running?.takesUpdates === false && !latest && (
        <Text size="xs" c="dimmed">
          {TAKES_NO_UPDATES}
        </Text>
      )}
      {restingUntil && (
        <Notice tone="warn" action={mayChange && <EndRestButton id={id} />}>
          After {plural(failuresInARow, 'failure')} in a row, it rests until{' '}
          <Time at={restingUntil} />.
        </Notice>
      )}
    </Stack>
  );
}

export function DeviceUpdatePanel({ device }: { device: Schemas['DeviceDetail'] }) {
  const { id, archivedAt } = device;
  const source = useApi('/devices/{id}/update', { path: { id } });
  const takesNone = source.data?.running?.takesUpdates === false;
  return (
    <Panel
      title="Updates"
      actions={
        <RollOutButton
          size="xs"
          devices={{ ids: [id] }}
          disabledBecause={archivedAt ? 'It is archived.' : takesNone && TAKES_NO_UPDATES}
        >
          Update firmware
        </RollOutButton>
      }
    >
      <Loaded source={source} lines={2}>
        {(update) => <UpdateFacts id={id} update={update} />}
      </Loaded>
    </Panel>
  );
}
