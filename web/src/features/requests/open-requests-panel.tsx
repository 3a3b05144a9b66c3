import { IconInbox } from '@tabler/icons-react';
import { useSession } from '../../api/session.ts';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { RequestTable } from './request-table.tsx';

/** The requests that wait for an answer, each with its actions. */
export function OpenRequestsPanel({ perPage = 5 }: { perPage?: number }) {
  const { tenant } = useSession();
  return (
    <Panel title="Open requests" flush>
      <RequestTable
        label="Open requests"
        query={{ state: 'open', limit: perPage }}
        empty={
          <Empty icon={IconInbox} title="No request is waiting">
            {tenant && "Ask for a tier or a place on a fleet from a task's page."}
          </Empty>
        }
      />
    </Panel>
  );
}
