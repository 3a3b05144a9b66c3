import { IconCircleCheck, IconFileCode, IconHistory } from '@tabler/icons-react';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { ProgramTable } from './program-table.tsx';

const limit = 20;

export default function ProgramsPage() {
  return (
    <Page title="Programs" description="The WebAssembly modules that tasks run.">
      <Panel title="Waiting for approval" flush>
        <ProgramTable
          label="Waiting programs"
          query={{ status: 'waiting', limit }}
          empty={
            <Empty icon={IconCircleCheck} title="No program is waiting">
              Programs are uploaded on their task's page.
            </Empty>
          }
        />
      </Panel>
      <Panel
        title="Approved"
        description="Each task's current program goes into the next image built for its fleets."
        flush
      >
        <ProgramTable
          label="Approved programs"
          query={{ status: 'approved', limit }}
          empty={<Empty icon={IconFileCode} title="No program is approved" />}
        />
      </Panel>
      <Panel title="History" flush>
        <ProgramTable
          label="Closed programs"
          query={{ status: 'closed', limit }}
          empty={<Empty icon={IconHistory} title="None was rejected, withdrawn or revoked" />}
        />
      </Panel>
    </Page>
  );
}
