import { Anchor, Group } from '@mantine/core';
import { IconCheck } from '@tabler/icons-react';
import { useState } from 'react';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { type Column, DataTable } from '../data-table.tsx';
import { type Closable, Dialog } from '../dialogs.tsx';
import { Muted } from '../figures.tsx';
import { Empty } from '../states.tsx';
import { Status } from '../status.tsx';
import { subjectOf } from './ban-words.ts';
import { DeviceName } from './names.tsx';
import { Presence } from './presence.tsx';

type Ban = Schemas['Ban'];

const DEVICES_PER_PAGE = 10;

const columns: Column<{ device: string; presence: Schemas['Presence'] }>[] = [
  { header: 'Device', cell: ({ device }) => <DeviceName id={device} /> },
  { header: 'Presence', cell: ({ presence }) => <Presence value={presence} /> },
];

function UnconfirmedDialog({ ban, onClose }: Closable & { ban: Ban }) {
  const devices = usePagedList('/bans/{id}/devices', {
    path: { id: ban.id },
    query: { pending: 'true', limit: DEVICES_PER_PAGE },
  });
  const change = ban.liftedAt ? 'the end of the ban' : 'the ban';
  return (
    <Dialog title={`Yet to confirm ${change} on ${subjectOf(ban)}`} onClose={onClose}>
      <DataTable
        label="Devices yet to confirm"
        source={devices}
        columns={columns}
        rowKey={({ device }) => device}
        empty={<Empty icon={IconCheck} title="Every device has confirmed" />}
      />
    </Dialog>
  );
}

function Badge({ ban: { state, pendingDevices } }: { ban: Ban }) {
  if (state === 'applied') return <Status tone="good">Applied</Status>;
  if (state === 'pending') return <Status tone="warn">Pending</Status>;
  if (pendingDevices > 0) return <Status tone="warn">Lift pending</Status>;
  return <Status tone="neutral">Lifted</Status>;
}

/** How far a ban, or its lifting, has got. The count opens the devices that are behind. */
export function BanState({ ban }: { ban: Ban }) {
  const [isOpen, setIsOpen] = useState(false);
  const { devices, pendingDevices } = ban;
  return (
    <Group gap="2px 8px">
      <Badge ban={ban} />
      {pendingDevices > 0 ? (
        <Anchor component="button" type="button" inherit onClick={() => setIsOpen(true)}>
          {formatCount(devices - pendingDevices)} of {formatCount(devices)} confirmed
        </Anchor>
      ) : (
        ban.state === 'applied' && <Muted>{plural(devices, 'device')}</Muted>
      )}
      {isOpen && <UnconfirmedDialog ban={ban} onClose={() => setIsOpen(false)} />}
    </Group>
  );
}
