import { IconCpu } from '@tabler/icons-react';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatCount } from '../../lib/format.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { DeviceName } from '../../ui/domain/names.tsx';
import { Presence } from '../../ui/domain/presence.tsx';
import { type Rollout, waveName } from '../../ui/domain/rollout/words.ts';
import { Muted, RelativeTime } from '../../ui/figures.tsx';
import { SelectFilter } from '../../ui/filters.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, NoMatches } from '../../ui/states.tsx';
import { RetryButton } from './actions.tsx';
import { UpdateOutcome, UpdateState } from './update-outcome.tsx';
import { type Update, updateStates } from './update-words.ts';

const DEVICES_PER_PAGE = 20;

function waveOf({ wave, joinedLater }: Update) {
  if (joinedLater) return 'Joined later';
  return wave === null ? <Muted /> : waveName(wave);
}

const columns: Column<Update>[] = [
  { header: 'Device', cell: ({ device }) => <DeviceName id={device} /> },
  { header: 'Presence', secondary: true, cell: ({ presence }) => <Presence value={presence} /> },
  { header: 'Wave', secondary: true, cell: waveOf },
  { header: 'State', width: '120px', cell: (update) => <UpdateState update={update} /> },
  { header: 'Detail', width: '42%', cell: (update) => <UpdateOutcome update={update} /> },
  {
    header: 'Since',
    secondary: true,
    cell: ({ finishedAt, offeredAt }) => (
      <RelativeTime at={finishedAt ?? offeredAt} otherwise="–" />
    ),
  },
];

export function DevicesPanel({ rollout }: { rollout: Rollout }) {
  const mayChange = useSession().may('fleet.write');
  const [url, update] = useUrlState();
  const state = keyOf(updateStates, url.state);
  const wave = rollout.waves.find((one) => String(one.wave) === url.wave)?.wave;
  const devices = usePagedList('/rollouts/{id}/devices', {
    path: { id: rollout.id },
    query: { state, wave, limit: DEVICES_PER_PAGE },
  });

  const stateOptions = (Object.keys(updateStates) as (keyof typeof updateStates)[]).map(
    (value) => ({
      value,
      label: `${updateStates[value].label} (${formatCount(rollout.counts[value])})`,
    }),
  );
  const waveOptions = rollout.waves.map((one) => ({
    value: String(one.wave),
    label: waveName(one.wave),
  }));
  const retry: Column<Update> = {
    header: 'Actions',
    kind: 'actions',
    hidden: !mayChange || rollout.counts.failed === 0,
    cell: (row) => row.state === 'failed' && <RetryButton rollout={rollout} device={row.device} />,
  };

  return (
    <Panel
      title="Devices"
      flush
      actions={
        <>
          <SelectFilter
            name="state"
            label="State"
            any="Any state"
            options={stateOptions}
            width={170}
          />
          <SelectFilter name="wave" label="Wave" any="All waves" options={waveOptions} />
        </>
      }
    >
      <DataTable
        label="Devices"
        source={devices}
        columns={[...columns, retry]}
        rowKey={({ device }) => device}
        empty={
          state !== undefined || wave !== undefined ? (
            <NoMatches things="devices" onClear={() => update({ state: '', wave: '' })} />
          ) : (
            <Empty icon={IconCpu} title="No devices yet" />
          )
        }
      />
    </Panel>
  );
}
