import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { formatCount } from '../../lib/format.ts';
import { type Column, Table } from '../../ui/data-table.tsx';
import { Bytes, Count, Duration, RelativeTime } from '../../ui/figures.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';
import { Status } from '../../ui/status.tsx';
import { RetentionPanel } from './retention-panel.tsx';

type System = Schemas['System'];

const editions: Record<System['database']['edition'], string> = {
  plain: 'without TimescaleDB',
  apache: 'TimescaleDB (Apache)',
  timescale: 'TimescaleDB with compression',
};

const columns: Column<System['processes'][number]>[] = [
  { header: 'Host', cell: ({ host }) => host },
  { header: 'Roles', cell: ({ roles }) => roles.join(', ') },
  {
    header: 'State',
    cell: ({ isRunning }) => (
      <Status tone={isRunning ? 'good' : 'neutral'}>{isRunning ? 'Running' : 'Gone'}</Status>
    ),
  },
  { header: 'Started', secondary: true, cell: ({ startedAt }) => <RelativeTime at={startedAt} /> },
  { header: 'Last seen', cell: ({ seenAt }) => <RelativeTime at={seenAt} /> },
];

function Figures({ system }: { system: System }) {
  const { database, ingestLagSeconds: lag, jobs } = system;
  return (
    <Stats>
      <Stat
        label="Database"
        value={<Bytes value={database.sizeBytes} />}
        note={`PostgreSQL ${database.version}, ${editions[database.edition]}`}
      />
      <Stat
        label="Ingest lag"
        value={lag === null ? 'Not running' : <Duration ms={Math.round(lag * 1000)} />}
        note={
          lag === null ? 'Reports wait in the broker' : 'From receiving a report to counting it'
        }
      />
      <Stat
        label="Dropped by the broker"
        value={<Count value={system.brokerDroppedMessages} />}
        note="Messages, since it started"
      />
      <Stat
        label="Failed jobs"
        value={<Count value={jobs.failed} />}
        note={`${formatCount(jobs.queued)} queued, ${formatCount(jobs.retrying)} to be retried`}
      />
    </Stats>
  );
}

export default function SystemPage() {
  const source = useApi('/system', {});
  return (
    <Page title="System" description="How this installation is running, and what it keeps.">
      <Loaded source={source}>
        {(system) => (
          <>
            <Figures system={system} />
            <Panel title="Processes" description="Seen in the last hour" flush>
              <Table
                label="Processes"
                rows={system.processes}
                columns={columns}
                rowKey={({ id }) => id}
              />
            </Panel>
          </>
        )}
      </Loaded>
      <RetentionPanel />
    </Page>
  );
}
