import { IconCircleCheck, IconHistory } from '@tabler/icons-react';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { GrantTable } from './grant-table.tsx';

const limit = 20;

export default function GrantsPage() {
  return (
    <Page
      title="Grants"
      description="The sensors, peers, services and calls that tasks may use. The default is none."
    >
      <Panel title="Waiting for approval" flush>
        <GrantTable
          label="Waiting grants"
          query={{ state: 'requested', limit }}
          empty={
            <Empty icon={IconCircleCheck} title="No grant is waiting">
              A program declares what it needs, and each need appears here when it is uploaded.
            </Empty>
          }
        />
      </Panel>
      <Panel title="Decided" flush>
        <GrantTable
          label="Decided grants"
          query={{ state: 'decided', limit }}
          empty={<Empty icon={IconHistory} title="None has been decided yet" />}
        />
      </Panel>
    </Page>
  );
}
