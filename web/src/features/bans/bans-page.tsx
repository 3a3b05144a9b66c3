import { IconBan, IconHistory } from '@tabler/icons-react';
import { useSession } from '../../api/session.ts';
import { BanButton } from '../../ui/domain/ban-dialog.tsx';
import { BanTable } from '../../ui/domain/ban-table.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { AutomaticBans } from './automatic-bans.tsx';
import { Crashes } from './crashes.tsx';

export default function BansPage() {
  const isStaff = useSession().may('fleet.read');
  return (
    <Page
      title="Bans"
      description={
        isStaff
          ? 'A ban is pending until every device in its scope has confirmed it.'
          : 'Which of your tasks are stopped, and why. A stopped task uses no CPU time.'
      }
      actions={
        <BanButton variant="filled" leftSection={<IconBan size={16} />} target={{}}>
          New ban
        </BanButton>
      }
    >
      <Panel title="In force" flush>
        <BanTable label="Bans in force" query={{ inForce: 'true' }} />
      </Panel>
      <AutomaticBans />
      <Crashes />
      <Panel title="History" flush>
        <BanTable
          label="Ended bans"
          query={{ inForce: 'false' }}
          empty={
            <Empty icon={IconHistory} title="No ban has ended yet">
              Lifted and expired bans are kept here.
            </Empty>
          }
        />
      </Panel>
    </Page>
  );
}
