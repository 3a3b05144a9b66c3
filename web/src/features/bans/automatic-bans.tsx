import { IconShieldCheck } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { TwoLines } from '../../ui/cells.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { describeBanCause } from '../../ui/domain/ban-words.ts';
import { ClearBanButton } from '../../ui/domain/clear-ban-button.tsx';
import { DeviceName, TaskName, TenantName } from '../../ui/domain/names.tsx';
import { RelativeTime } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';

type AutomaticBan = Schemas['AutomaticBan'];

const BANS_PER_PAGE = 10;

function Scope({ ban: { task, device, cause } }: { ban: AutomaticBan }) {
  const where = (
    <>
      <TaskName id={task} /> on <DeviceName id={device} />
    </>
  );
  return <TwoLines first={where} second={describeBanCause(cause)} />;
}

function State({ ban: { clearing, until } }: { ban: AutomaticBan }) {
  const badge = clearing ? (
    <Status tone="warn">Clearing pending</Status>
  ) : (
    <Status tone="bad">Banned</Status>
  );
  const ending = (
    <>
      Ends <RelativeTime at={until} otherwise="when cleared" />
    </>
  );
  return <TwoLines first={badge} second={ending} />;
}

export function AutomaticBans() {
  const { may } = useSession();
  const bans = usePagedList('/automatic-bans', { query: { limit: BANS_PER_PAGE } });

  const columns: Column<AutomaticBan>[] = [
    { header: 'Ban', cell: (ban) => <Scope ban={ban} /> },
    {
      header: 'Tenant',
      secondary: true,
      hidden: !may('fleet.read'),
      cell: ({ tenant }) => <TenantName id={tenant} />,
    },
    { header: 'State', width: '24%', cell: (ban) => <State ban={ban} /> },
    {
      header: 'Actions',
      kind: 'actions',
      hidden: !may('fleet.write'),
      cell: (ban) => (
        <>
          <ClearBanButton
            task={ban.task}
            device={ban.device}
            disabledBecause={ban.clearing && 'It is cleared, and the device has yet to confirm.'}
          />
          <ClearBanButton task={ban.task} />
        </>
      ),
    },
  ];

  return (
    <Panel
      title="Automatic bans"
      description="A device bans a task that crashes or floods a trusted service, for longer each time."
      flush
    >
      <DataTable
        label="Automatic bans"
        source={bans}
        columns={columns}
        rowKey={(ban) => `${ban.task}/${ban.device}`}
        empty={<Empty icon={IconShieldCheck} title="No device has banned a task by itself" />}
      />
    </Panel>
  );
}
