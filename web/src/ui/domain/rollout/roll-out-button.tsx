import { NativeSelect, SimpleGrid } from '@mantine/core';
import { IconPackage } from '@tabler/icons-react';
import { useState } from 'react';
import { api, type Schemas, unwrap } from '../../../api/client.ts';
import { useFleets, useTags } from '../../../api/directory.ts';
import { useWholeList } from '../../../api/queries.ts';
import { useSession } from '../../../api/session.ts';
import { formatTime } from '../../../lib/time.ts';
import { type ActionButtonProps, ButtonLink } from '../../buttons.tsx';
import { type Closable, Dialog, DialogButton } from '../../dialogs.tsx';
import { Empty, Loaded } from '../../states.tsx';
import { releaseName, versionOf } from '../release-names.tsx';
import { StartDialog } from './start-dialog.tsx';

/** What the dialog opens with. The user chooses the rest. */
interface Start {
  release?: string;
  fleet?: string;
  devices?: Schemas['DeviceSelection'];
}

/** A choice of devices is `fleet:ID` or `tag:ID`. */
function selectionOf(choice: string): Schemas['DeviceSelection'] {
  const [kind, id] = choice.split(':');
  return { filter: kind === 'fleet' ? { fleet: id } : { tag: id } };
}

function DevicesSelect({ value, onChange }: { value: string; onChange: (to: string) => void }) {
  const fleets = useFleets().all.map(({ id, name }) => ({ value: `fleet:${id}`, label: name }));
  const tags = useTags().map((tag) => ({ value: `tag:${tag}`, label: tag }));
  const groups = [
    { group: 'Fleets', items: fleets },
    { group: 'Tags', items: tags },
  ].filter(({ items }) => items.length > 0);
  return (
    <NativeSelect
      label="Devices"
      data={[{ value: '', label: 'Choose a fleet or a tag', disabled: true }, ...groups]}
      value={value}
      onChange={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}

function RollOutForm(props: Start & Closable & { releases: Schemas['Release'][] }) {
  const { releases, devices, fleet, onClose } = props;
  const [release, setRelease] = useState(props.release ?? '');
  const fleets = useFleets().all;
  const usualFleet = fleet ?? (fleets.length === 1 ? fleets[0]?.id : undefined);
  const [picked, setChoice] = useState<string>();
  const choice = picked ?? (usualFleet ? `fleet:${usualFleet}` : '');
  const chosen = releases.find(({ id }) => id === release);
  const options = releases.map((one) => ({
    value: one.id,
    label: `${releaseName(one)}, ${formatTime(one.uploadedAt, 'date')}`,
  }));

  return (
    <StartDialog
      subject="rollout"
      title={(count) => `Roll out ${chosen ? versionOf(chosen) : 'a release'} to ${count}?`}
      submitLabel="Start rollout"
      request={{ release, devices: devices ?? selectionOf(choice) }}
      missing={chosen ? !devices && !choice && 'Choose a fleet or a tag.' : 'Choose a release.'}
      preview={(body) => unwrap(api.POST('/rollouts/preview', { body }))}
      start={(body) => unwrap(api.POST('/rollouts', { body }))}
      onClose={onClose}
    >
      <SimpleGrid cols={{ base: 1, xs: devices ? 1 : 2 }} spacing="sm">
        <NativeSelect
          label="Release"
          data={[{ value: '', label: 'Choose a release', disabled: true }, ...options]}
          value={chosen?.id ?? ''}
          onChange={({ currentTarget }) => setRelease(currentTarget.value)}
        />
        {!devices && <DevicesSelect value={choice} onChange={setChoice} />}
      </SimpleGrid>
    </StartDialog>
  );
}

const noReleases = (
  <Empty
    icon={IconPackage}
    title="There is no release to roll out"
    action={<ButtonLink to="/releases">Go to releases</ButtonLink>}
  >
    Upload a signed firmware image first.
  </Empty>
);

function RollOutDialog(props: Start & Closable) {
  const source = useWholeList('/releases', {});
  const releases = source.data?.filter(({ withdrawnAt }) => withdrawnAt === null) ?? [];
  if (releases.length > 0) return <RollOutForm {...props} releases={releases} />;
  return (
    <Dialog wide title="Roll out a release" onClose={props.onClose}>
      <Loaded source={source} lines={2}>
        {() => noReleases}
      </Loaded>
    </Dialog>
  );
}

export function RollOutButton(props: Start & Omit<ActionButtonProps, 'onClick'>) {
  const { release, fleet, devices, children = 'Roll out', ...button } = props;
  if (!useSession().may('fleet.write')) return null;
  return (
    <DialogButton
      {...button}
      dialog={(close) => <RollOutDialog {...{ release, fleet, devices }} onClose={close} />}
    >
      {children}
    </DialogButton>
  );
}
