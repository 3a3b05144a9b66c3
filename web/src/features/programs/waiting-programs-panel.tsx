import { useApi } from '../../api/queries.ts';
import { Panel } from '../../ui/panel.tsx';
import { ProgramTable } from './program-table.tsx';

const query = { status: 'waiting', limit: 5 } as const;

/** For the operator's home page, where it shows only while there is something to decide. */
export function WaitingProgramsPanel() {
  const { data, error } = useApi('/programs', { query });
  if (!data?.total && !error) return null;
  return (
    <Panel title="Programs waiting for approval" flush>
      <ProgramTable label="Waiting programs" query={query} empty={null} brief />
    </Panel>
  );
}
