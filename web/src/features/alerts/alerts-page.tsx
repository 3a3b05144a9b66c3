import { IconHistory } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { Duration, Muted, Time } from '../../ui/figures.tsx';
import { optionsOf, SelectFilter } from '../../ui/filters.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { OpenAlertList } from './alert-list.tsx';
import { FirstDevices, Severity } from './alert-row.tsx';
import { RecipientsPanel } from './recipients-panel.tsx';

const kinds: Record<Schemas['AlertKind'], string> = {
  ingest_stalled: 'Stalled ingest',
  device_overdue: 'Device overdue',
  crash_loop: 'Crash loop',
  call_flood: 'Call flood',
  held_usage: 'Held usage',
  bad_clock: 'Wrong clock',
  budget: 'Budget',
  certificate_expiring: 'Certificate expiring',
  device_refused: 'Reports refused',
  device_flooding: 'Device flooding',
  device_full: 'Device full',
  rollout_halted: 'Rollout halted',
  attestation_failed: 'Attestation failed',
};

const columns: Column<Schemas['Alert']>[] = [
  {
    header: 'At its worst',
    cell: (alert) => (
      <>
        {alert.title}
        <FirstDevices alert={alert} />
      </>
    ),
  },
  { header: 'Severity', secondary: true, cell: (alert) => <Severity alert={alert} /> },
  { header: 'Opened', cell: ({ openedAt }) => <Time at={openedAt} /> },
  {
    header: 'Acknowledged by',
    secondary: true,
    cell: ({ acknowledgedBy }) => acknowledgedBy ?? <Muted />,
  },
  {
    header: 'Lasted',
    kind: 'figure',
    cell: ({ openedAt, clearSince }) =>
      clearSince && <Duration ms={Date.parse(clearSince) - Date.parse(openedAt)} />,
  },
];

function History() {
  const [url] = useUrlState();
  const kind = keyOf(kinds, url.kind);
  const resolved = usePagedList('/alerts', { query: { state: 'resolved', kind } });
  return (
    <Panel
      title="History"
      flush
      actions={
        <SelectFilter
          name="kind"
          label="Kind"
          any="All kinds"
          options={optionsOf(kinds)}
          width={180}
        />
      }
    >
      <DataTable
        label="Resolved alerts"
        source={resolved}
        columns={columns}
        rowKey={({ id }) => id}
        empty={
          <Empty
            icon={IconHistory}
            title={kind ? 'None of this kind' : 'No alert has resolved yet'}
          />
        }
      />
    </Panel>
  );
}

export default function AlertsPage() {
  return (
    <Page
      title="Alerts"
      description="One alert for each kind of trouble, however many devices have it. Each resolves by itself."
    >
      <Panel title="Open" flush>
        <OpenAlertList />
      </Panel>
      <RecipientsPanel />
      <History />
    </Page>
  );
}
