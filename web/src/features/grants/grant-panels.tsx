import { type Query, useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { Panel } from '../../ui/panel.tsx';
import { GrantTable } from './grant-table.tsx';

interface PanelProps {
  title: string;
  description?: string;
  query: Query<'/grants'>;
}

function PanelIfAny({ title, description, query }: PanelProps) {
  const { data, error } = useApi('/grants', { query });
  if (!data?.total && !error) return null;
  return (
    <Panel title={title} description={description} flush>
      <GrantTable label={title} query={query} empty={null} />
    </Panel>
  );
}

/** For a home page: what waits for the operator, or for this tenant. */
export function WaitingGrantsPanel() {
  const { tenant } = useSession();
  return tenant ? (
    <PanelIfAny title="Requests from other tenants" query={{ state: 'awaiting_peer', limit: 5 }} />
  ) : (
    <PanelIfAny title="Grants waiting for approval" query={{ state: 'requested', limit: 5 }} />
  );
}

export function TaskGrantsPanels({ task }: { task: string }) {
  return (
    <>
      <PanelIfAny
        title="Grants"
        description="What its programs ask for. Each needs an operator's approval, and a peer its own tenant's too."
        query={{ task, limit: 20 }}
      />
      <PanelIfAny
        title="Requests to this task"
        description="Other tasks that ask to be its peer."
        query={{ peer: task, limit: 20 }}
      />
    </>
  );
}
