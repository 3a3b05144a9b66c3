import { IconHistory } from '@tabler/icons-react';
import { useSession } from '../../api/session.ts';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { OpenRequestsPanel } from './open-requests-panel.tsx';
import { RequestTable } from './request-table.tsx';

const PER_PAGE = 20;

export default function RequestsPage() {
  const who = useSession().tenant ? 'you have' : 'tenants have';
  return (
    <Page title="Requests" description={`Tiers and places on fleets that ${who} asked for.`}>
      <OpenRequestsPanel perPage={PER_PAGE} />
      <Panel title="History" flush>
        <RequestTable
          label="Closed requests"
          query={{ state: 'closed', limit: PER_PAGE }}
          empty={<Empty icon={IconHistory} title="No request has been answered yet" />}
        />
      </Panel>
    </Page>
  );
}
