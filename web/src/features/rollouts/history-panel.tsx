import { Text } from '@mantine/core';
import { IconHistory } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { Muted, Time } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';

const EVENTS_PER_PAGE = 10;

const columns: Column<Schemas['RolloutEvent']>[] = [
  { header: 'When', width: '200px', cell: ({ at }) => <Time at={at} /> },
  {
    header: 'Event',
    cell: ({ message }) => (
      <Text inherit miw={200} style={{ whiteSpace: 'normal', overflowWrap: 'anywhere' }}>
        {message}
      </Text>
    ),
  },
  { header: 'By', secondary: true, cell: ({ actor }) => <Muted>{actor ?? 'Sublet'}</Muted> },
];

export function HistoryPanel({ id }: { id: string }) {
  const events = usePagedList('/rollouts/{id}/history', {
    path: { id },
    query: { limit: EVENTS_PER_PAGE },
  });
  return (
    <Panel title="History" flush>
      <DataTable
        label="History"
        source={events}
        columns={columns}
        rowKey={(event) => event.id}
        empty={<Empty icon={IconHistory} title="Nothing has happened yet" />}
      />
    </Panel>
  );
}
